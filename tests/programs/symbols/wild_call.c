/* Calls a pointer to no code, of the kind that its argument names, and waits in the handler. */
#include "checkpoint.h"

#include <signal.h>
#include <string.h>

static long data[8] = {1};
static volatile int steps;

struct handlers {
    long padding;
    void (*callback)(void);
};

static void on_crash(int number)
{
    (void)number;
    checkpoint("ready");
    _exit(0);
}

/* As a buffer that is cleared past its end would. */
TRACED void wipe(void)
{
    ((void *volatile *)__builtin_frame_address(0))[1] = NULL;
    on_crash(0);
}

TRACED void dispatch(const struct handlers *handlers)
{
    handlers->callback();
    steps++;
}

TRACED void event_loop(const struct handlers *handlers)
{
    dispatch(handlers);
    steps++;
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    void *target = NULL;
    if (strcmp(arguments[1], "data") == 0)
        target = data;
    else if (strcmp(arguments[1], "heap") == 0)
        target = malloc(64);
    else if (strcmp(arguments[1], "unmapped") == 0)
        target = (void *)0x12340;
    else if (strcmp(arguments[1], "wiped") == 0)
        target = (void *)wipe;
    signal(SIGSEGV, on_crash);
    event_loop(&(struct handlers){0, (void (*)(void))target});
    return 1;
}
