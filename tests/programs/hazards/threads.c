/* Many threads through the same sites at once. */
#include "hazard.h"

enum {
    THREADS = 8
};

static pthread_barrier_t start;

static void *work(void *unused)
{
    pthread_barrier_wait(&start);
    tick_times(HOT / 2);
    return unused;
}

static void run(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(work);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
}
