/* Small scenes, each named by the first argument, whose truth is easily mistaken. */
#include "checkpoint.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

static volatile long steps;
static int *volatile nowhere = (int *)0x1230;

TRACED void even(int levels);

TRACED void odd(int levels)
{
    even(levels - 1);
    steps++;
}

TRACED void even(int levels)
{
    if (levels)
        odd(levels - 1);
    else
        usleep(50000);
    steps++;
}

TRACED void *crash(void *unused)
{
    steps += *nowhere;
    return unused;
}

static long cpu_microseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

TRACED void *grind(void *microseconds)
{
    for (long end = cpu_microseconds() + (long)microseconds; cpu_microseconds() < end;)
        for (int i = 0; i < 20000; i++)
            steps++;
    return NULL;
}

static void in_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static void in_child(void *(*work)(void *), void *argument)
{
    if (fork() == 0)
        _exit(work(argument) != NULL);
    wait(NULL);
}

static void sleep_until(clockid_t clock)
{
    struct timespec deadline;
    clock_gettime(clock, &deadline);
    deadline.tv_sec += 100;
    if (fork() == 0) {
        ualarm(100000, 0);
        _exit(clock_nanosleep(clock, TIMER_ABSTIME, &deadline, NULL));
    }
    wait(NULL);
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    const char *scene = arguments[1];
    if (strcmp(scene, "recursion") == 0) {
        even(200);
        even(2);
    } else if (strcmp(scene, "crash") == 0) {
        in_thread(crash, NULL);
    } else if (strcmp(scene, "short-threads") == 0 || strcmp(scene, "short-processes") == 0) {
        for (int i = 0; i < 200; i++)
            (strstr(scene, "threads") ? in_thread : in_child)(grind, (void *)3000);
    } else if (strcmp(scene, "bursts") == 0) {
        for (int i = 0; i < 5000; i++) {
            for (int step = 0; step < 10000; step++)
                steps++;
            usleep(20);
        }
    } else if (strcmp(scene, "deadlines") == 0) {
        sleep_until(CLOCK_MONOTONIC);
        sleep_until(CLOCK_BOOTTIME);
    } else if (strcmp(scene, "check-exec") == 0) {
        /* With AT_EXECVE_CHECK. An older kernel refuses it, and runs nothing either. */
        syscall(SYS_execveat, AT_FDCWD, "/bin/false", arguments, environ, 0x10000);
    } else if (strcmp(scene, "secret") == 0) {
        const long memfd_secret = 447;
        int fd = (int)syscall(memfd_secret, 0);
        if (fd < 0)
            return 77;
        CHECK(ftruncate(fd, 4096) == 0);
        char *secret = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        CHECK(secret != MAP_FAILED);
        memcpy(secret, "/", 2);
        CHECK(chdir(secret) == 0 && chdir(secret) == 0);
    } else if (strcmp(scene, "leave") == 0) {
        CHECK(chdir("/") == 0);
        getppid();
    } else if (strcmp(scene, "undumpable") == 0) {
        CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
        close(open("/no/secret", O_RDONLY));
        close(open("/dev/null", O_RDONLY));
        if (fork() == 0)
            _exit(open("/no/other", O_RDONLY) >= 0);
        wait(NULL);
    }
    return 0;
}
