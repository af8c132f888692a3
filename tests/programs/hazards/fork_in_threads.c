/* Forks from a signal handler in one thread, while another thread is busy at the same sites. */
#include "hazard.h"

enum {
    CHILDREN = 6
};

static volatile pid_t child;

HANDLER(fork_here)
{
    child = _Fork();
}

static void *stay_busy(void *unused)
{
    tick_times(2 * HOT);
    return unused;
}

static void run(void)
{
    handle(SIGUSR1, fork_here, 0);
    pthread_t busy = start_thread(stay_busy);
    for (int i = 0; i < CHILDREN; i++) {
        raise(SIGUSR1); /* returns in both processes */
        tick_times(HOT / CHILDREN);
        if (child == 0)
            _exit(i);
        expect_exit(child, i);
    }
    join_thread(busy);
}
