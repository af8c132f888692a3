/*
 * Makes millions of short calls, by paths whose counts follow from ROUNDS: plain and tail calls,
 * recursion, library calls, syscalls and longjmp. The argument adds something else: "signals" from
 * a timer, whose number it prints; a "thread"; a "fork"; or more "paths" than a thread's board
 * holds. With "attach", it waits at a checkpoint before and after. With "shares", it gives `heavy`
 * three times the work of `light`. With "endless", it waits, and then makes no syscall until
 * SIGTERM.
 */
#include "checkpoint.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

enum {
    ROUNDS = 400000,
    RARE = 1000,
    FAN_DEPTH = 15,
};

static __thread volatile long sink;
static __thread jmp_buf way_out;
static volatile long signals;

TRACED void leaf(void)
{
    sink++;
}

TRACED void tail_calls(void)
{
    sink--;
    leaf();
}

TRACED void descend(int levels)
{
    if (levels)
        descend(levels - 1);
    sink++;
}

TRACED void jumps_out(void)
{
    leaf();
    _longjmp(way_out, 1);
}

TRACED void rare(void)
{
    getppid();
    if (!_setjmp(way_out))
        jumps_out();
    leaf();
    sink++;
}

TRACED void *work(void *text)
{
    for (int i = 0; i < ROUNDS; i++) {
        leaf();
        tail_calls();
        descend(1);
        sink += (long)strlen(text);
        if (i % RARE == 0)
            rare();
    }
    return NULL;
}

TRACED void on_alarm(int number)
{
    signals++;
    leaf();
    sink += number;
}

TRACED void right(int levels);

TRACED void left(int levels)
{
    if (levels) {
        left(levels - 1);
        right(levels - 1);
    }
    sink++;
}

TRACED void right(int levels)
{
    if (levels) {
        left(levels - 1);
        right(levels - 1);
    }
    sink--;
}

static inline void spin(void)
{
    for (int i = 0; i < 30; i++)
        sink = sink * 3 + 1;
}

TRACED void light(void)
{
    spin();
}

TRACED void heavy(void)
{
    spin();
    spin();
    spin();
}

static void set_timer(int microseconds)
{
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    CHECK(setitimer(ITIMER_VIRTUAL, &timer, NULL) == 0);
}

static void work_until_signalled(const char *text)
{
    signal(SIGTERM, on_alarm);
    checkpoint("ready");
    while (!signals) {
        long before = sink;
        tail_calls();
        descend(1);
        sink += (long)strlen(text);
        CHECK(sink == before + 2 + (long)strlen(text) || signals);
    }
}

int main(int argc, char **argv)
{
    const char *extra = argc > 1 ? argv[1] : "";
    pthread_t thread;
    if (strcmp(extra, "endless") == 0)
        work_until_signalled(argv[0]);
    if (strcmp(extra, "attach") == 0)
        checkpoint("ready");
    if (strcmp(extra, "thread") == 0)
        CHECK(pthread_create(&thread, NULL, work, argv[0]) == 0);
    if (strcmp(extra, "signals") == 0) {
        signal(SIGVTALRM, on_alarm);
        set_timer(2000);
    }
    work(argv[0]);
    if (strcmp(extra, "signals") == 0) {
        set_timer(0);
        printf("%ld\n", signals);
    } else if (strcmp(extra, "thread") == 0) {
        CHECK(pthread_join(thread, NULL) == 0);
    } else if (strcmp(extra, "fork") == 0) {
        if (fork() == 0)
            work(argv[0]);
        wait(NULL);
    } else if (strcmp(extra, "paths") == 0) {
        for (int i = 0; i < 3; i++)
            left(FAN_DEPTH);
    } else if (strcmp(extra, "shares") == 0) {
        for (int i = 0; i < 5 * ROUNDS; i++) {
            light();
            heavy();
        }
    } else if (strcmp(extra, "attach") == 0) {
        checkpoint("done");
    }
    return 0;
}
