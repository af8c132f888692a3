/* Syscalls made while SIGCHLD arrives, and just after it. */
#include "hazard.h"

static volatile int reaped;

HANDLER(reap)
{
    while (waitpid(-1, NULL, WNOHANG) > 0)
        reaped++;
    tick();
}

static void run(void)
{
    enum {
        CHILDREN = 10
    };
    reaped = 0;
    handle(SIGCHLD, reap, SA_RESTART);
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() == 0)
            _exit(0);
        tick_times(HOT / CHILDREN);
    }
    while (reaped < CHILDREN)
        usleep(100);
}
