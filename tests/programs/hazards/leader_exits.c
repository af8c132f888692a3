/* The main thread ends first, and the process lives on behind a zombie leader. */
#include "hazard.h"

static pthread_t leader;

static void *outlive(void *unused)
{
    join_thread(leader);
    tick_times(HOT);
    report_ticks();
    checkpoint("alone");
    exit(5);
    return unused;
}

static void run(void)
{
    tick_times(HOT);
    leader = pthread_self();
    start_thread(outlive);
    pthread_exit(NULL);
}
