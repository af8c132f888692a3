/* Usage: busy_threads COUNT. Each thread makes many calls, and lives until the process ends. */
#include "hazards/hazard.h"

static pthread_barrier_t finished;

static void *work(void *unused)
{
    tick_times(100000);
    pthread_barrier_wait(&finished);
    pause();
    return unused;
}

static void run(void)
{
    int count = atoi(arguments[1]);
    pthread_barrier_init(&finished, NULL, count + 1);
    for (int i = 0; i < count; i++)
        start_thread(work);
    pthread_barrier_wait(&finished);
}
