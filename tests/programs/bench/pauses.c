/*
 * Has 200 threads. The first and the last of them wake every millisecond, and note how long they
 * were kept waiting. Each round makes new sites hot, and prints the longest wait since the last.
 */
#include "hazards/hazard.h"

#include <time.h>

enum {
    THREADS = 200,
    PERIOD_US = 1000
};

static long longest_us;

static long now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void *watch(void *unused)
{
    for (long last = now_us();;) {
        usleep(PERIOD_US);
        long now = now_us();
        if (now - last > __atomic_load_n(&longest_us, __ATOMIC_RELAXED))
            __atomic_store_n(&longest_us, now - last, __ATOMIC_RELAXED);
        last = now;
    }
    return unused;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void print_longest(const char *phase)
{
    usleep(20 * PERIOD_US);
    printf("%s %ld\n", phase, __atomic_exchange_n(&longest_us, 0, __ATOMIC_RELAXED) - PERIOD_US);
}

static void run(void)
{
    static int threads = 1;
    for (; threads < THREADS; threads++)
        start_thread(threads == 1 || threads == THREADS - 1 ? watch : idle);
    print_longest("before");
    tick_times(10 * HOT);
    print_longest("during");
}
