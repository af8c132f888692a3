/*
 * Starts threads that wait, each 30 frames deep. Then, for each byte of input, it does a fixed
 * amount of arithmetic and prints how many nanoseconds that took.
 */
#include "checkpoint.h"

#include <pthread.h>
#include <time.h>

static pthread_barrier_t all_deep;

/* NOLINTNEXTLINE(misc-no-recursion): it makes a deep stack */
TRACED void descend(int levels)
{
    if (levels) {
        descend(levels - 1);
    } else {
        pthread_barrier_wait(&all_deep);
        pause();
    }
    __asm__ volatile(""); /* so that those are not tail calls */
}

static void *idle(void *unused)
{
    descend(30);
    return unused;
}

TRACED void compute(void)
{
    unsigned long state = 1;
    for (long i = 0; i < 500000000; i++) {
        state = state * 3 + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    int threads = (int)strtol(argv[1], NULL, 10);
    pthread_barrier_init(&all_deep, NULL, (unsigned)threads + 1);
    for (pthread_t thread; threads--;)
        CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
    pthread_barrier_wait(&all_deep);
    while (checkpoint("ready") != EOF) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        compute();
        clock_gettime(CLOCK_MONOTONIC, &end);
        printf("%ld\n", (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec);
    }
    return 0;
}
