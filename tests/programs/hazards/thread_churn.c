/* Short-lived threads that start other threads, reuse stacks, and end by pthread_exit. */
#include "hazard.h"

TRACED void leave(void)
{
    tick();
    pthread_exit(&ticks);
}

static void *inner(void *unused)
{
    leave();
    return unused;
}

static void *outer(void *unused)
{
    (void)unused;
    pthread_t thread = start_thread(inner);
    tick_times(4);
    return join_thread(thread);
}

static void run(void)
{
    for (int i = 0; i < HOT / 10; i++) {
        pthread_t first = start_thread(outer), second = start_thread(outer);
        CHECK(join_thread(first) == &ticks && join_thread(second) == &ticks);
    }
}
