/* A thread that blocks every signal, as the workers of most servers do. */
#include "hazard.h"

HANDLER(never_called)
{
    CHECK(false);
}

static void *work(void *unused)
{
    sigset_t set;
    sigfillset(&set);
    pthread_sigmask(SIG_SETMASK, &set, NULL);
    tick_times(HOT);
    pthread_sigmask(SIG_SETMASK, NULL, &set);
    CHECK(sigismember(&set, SIGTRAP) && sigismember(&set, SIGSYS));
    return unused;
}

static void run(void)
{
    handle(SIGTRAP, never_called, 0);
    handle(SIGSYS, never_called, 0);
    join_thread(start_thread(work));
    struct sigaction action;
    CHECK(sigaction(SIGTRAP, NULL, &action) == 0 && action.sa_sigaction == never_called);
    CHECK(sigaction(SIGSYS, NULL, &action) == 0 && action.sa_sigaction == never_called);
}
