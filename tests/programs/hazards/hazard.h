/*
 * The frame of a program that does something known to break tracers.
 *
 * The program defines `run`, one round of its work, which checks itself and prints only what is the
 * same every time. It calls `tick` often enough to make the sites hot. After each round the number
 * of ticks goes to standard error, and the tracer's counts must equal it.
 */
#pragma once

#include "checkpoint.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#define HOT 300
#define PAGE ((size_t)4096)

static void run(void);

static char **arguments;
static long ticks;

#ifdef __cplusplus
extern "C" void tick(void);
#endif

/* One call of each kind: this function, getppid in libc, and the syscall. */
TRACED void tick(void)
{
    getppid();
    __atomic_fetch_add(&ticks, 1, __ATOMIC_RELAXED);
}

static inline void tick_times(int times)
{
    for (int i = 0; i < times; i++)
        tick();
}

static inline void report_ticks(void)
{
    fflush(stdout);
    fprintf(stderr, "ticks %ld\n", __atomic_exchange_n(&ticks, 0, __ATOMIC_RELAXED));
}

static inline bool has_argument(const char *word)
{
    for (char **argument = arguments + 1; *argument; argument++)
        if (strcmp(*argument, word) == 0)
            return true;
    return false;
}

static inline void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | flags;
    CHECK(sigaction(number, &action, NULL) == 0);
}

#define HANDLER(name)                                                                             \
    static void name(__attribute__((unused)) int number, __attribute__((unused)) siginfo_t *info, \
                     __attribute__((unused)) void *context)

static inline void mask_signal(int how, int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

/* SIGALRM after `first` microseconds and then every `period`. Zeroes stop it. */
static inline void set_alarm(int first, int period)
{
    struct itimerval timer = {{0, period}, {0, first}};
    CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static inline pthread_t start_thread(void *(*function)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, NULL) == 0);
    return thread;
}

static inline void *join_thread(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

static inline void expect_exit(pid_t child, int code)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == code);
}

static inline char *map_pages(size_t count, int protection)
{
    void *pages = mmap(NULL, count * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    return (char *)pages;
}

/* What a program that starts or replaces itself does in the new image. */
#define NEW_IMAGE "new-image"
#define NEW_IMAGE_STATUS 7

/* One round, and one more for each '+' of input. */
int main(int argc, char **argv)
{
    arguments = argv;
    if (argc > 1 && strcmp(argv[1], NEW_IMAGE) == 0) {
        tick_times(HOT);
        if (has_argument("report"))
            report_ticks();
        return NEW_IMAGE_STATUS;
    }
    checkpoint("ready");
    do {
        run();
        report_ticks();
    } while (checkpoint("done") == '+');
    return 0;
}
