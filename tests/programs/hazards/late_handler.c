/* A signal is ignored when it is sent, and has a handler by the time that it is delivered. */
#include "hazard.h"

#include <dlfcn.h>
#include <execinfo.h>

static pthread_t worker;
static volatile bool sending;

HANDLER(check_stack)
{
    enum {
        INTERRUPTED_FRAME = 2
    };
    void *frames[INTERRUPTED_FRAME + 1];
    Dl_info place;
    CHECK(backtrace(frames, INTERRUPTED_FRAME + 1) == INTERRUPTED_FRAME + 1);
    CHECK(dladdr(frames[INTERRUPTED_FRAME], &place));
}

static void *send_and_switch(void *unused)
{
    for (int i = 0; i < HOT; i++) {
        signal(SIGUSR1, SIG_IGN);
        pthread_kill(worker, SIGUSR1);
        handle(SIGUSR1, check_stack, SA_RESTART);
    }
    sending = false;
    return unused;
}

static void run(void)
{
    void *frame;
    backtrace(&frame, 1); /* loads the unwinder */
    tick_times(HOT);
    worker = pthread_self();
    sending = true;
    pthread_t sender = start_thread(send_and_switch);
    for (int i = 0; sending && i < 100 * HOT; i++)
        tick();
    join_thread(sender);
}
