/* Calls that the shipped prototypes describe. Build it with -fno-builtin. */
#include "prototypes/rounds.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* NOLINTBEGIN: the calls are the point, and some are wrong on purpose. */
#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wunused-result"
#pragma GCC diagnostic ignored "-Wunused-value"

static volatile double sink;

static void formats(void)
{
    char text[256];
    char *made;
    snprintf(text, sizeof text, "%d %s %c %#x %o %%", -5, "five", 'c', 255U, 8U);
    snprintf(text, 4, "%hhd %hu %lld %zu", 255, 65537, -(1LL << 40), (size_t)7);
    snprintf(text, 1, "%f %s %Lf %d %s %g %s", 1.5, "a", 2.5L, 3, "b", 1e-9, "c");
    snprintf(text, 1, "%f%f%f%f%f%f%f%f%f%s", 1., 2., 3., 4., 5., 6., 7., 8., 9., "ten");
    snprintf(text, sizeof text, "%.2s %.*s %*d %s %p", "abc", 1, "xyz", 3, 9, NULL, NULL);
    snprintf(text, sizeof text, "%2$s %1$d", 1, "two");
    snprintf(text, 1, "%d %y %d", 1, 2);
    snprintf(text, 1, "a format that is longer than the limit %s", "still shown");
    asprintf(&made, "%s=%d", "x", 1);
    free(made);
}

static void files(void)
{
    char data[16];
    int ends[2];
    open("/nonexistent/and/longer/than/the/string/limit", O_RDONLY | O_CLOEXEC);
    open("/nonexistent/new", O_WRONLY | O_CREAT, 0644);
    fopen("/nonexistent", "r");
    errno = EIO; /* A success must not show it. */
    pipe(ends);
    write(ends[1], "a\0b\n", 4);
    read(ends[0], data, sizeof data);
    read(-1, data, sizeof data);
    FILE *stream = fdopen(ends[1], "w");
    fwrite("abcdefgh", 2, 3, stream);
    fclose(stream);
    stream = fdopen(ends[0], "r");
    fgetc(stream);
    fgets(data, sizeof data, stream);
    fgets(data, sizeof data, stream);
    fgetc(stream);
    fclose(stream);
    mmap(NULL, 0, PROT_READ, MAP_PRIVATE, -1, 0);
}

static void one_round(void)
{
    sink = strncmp("tty1", "tty2", 32);
    sink = strlen("longer than the thirty-two bytes that are shown");
    sink = !strchr("a=\033[b", '=');
    sink = strtoll("-9000000000", NULL, 10);
    sleep(0);
    formats();
    files();

    int exponent;
    sink = pow(2, 0.5);
    sink = powf(2, 3);
    sink = frexp(8, &exponent);
    sink = lroundl(2.5L);
    sink = div(7, 2).quot;
    sink = lldiv(7, 2).rem;

    struct tm date;
    gmtime_r(&(time_t){86400}, &date);
    execv("/nonexistent", (char *[]){"one", "two", NULL});
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_trylock(&mutex);
    pthread_mutex_trylock(&mutex);
}
/* NOLINTEND */
