/*
 * Looks at the stack from inside functions of the C library that call nobody, as a rule: from a
 * timer's handler, from a fault's, and from the allocator and the stream that it supplies.
 */
#include "hazard.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <setjmp.h>

enum {
    ROUNDS = 50,
    CALLS_PER_ROUND = 40
};

static sigjmp_buf recover;
static volatile bool is_looking;
static void *outermost;

/* Every frame is in some module, and the walk gets to the end. */
static void check_stack(void)
{
    void *frames[64];
    int count = backtrace(frames, 64);
    Dl_info found;
    for (int i = 0; i < count; i++)
        CHECK(dladdr(frames[i], &found));
    outermost = outermost ? outermost : frames[count - 1];
    CHECK(frames[count - 1] == outermost);
}

#ifdef OWN_ALLOCATOR
void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
    if (is_looking)
        check_stack();
    return __libc_malloc(size);
}
#endif

#ifdef OWN_STREAM
static ssize_t write_to_nowhere(void *cookie, const char *bytes, size_t size)
{
    (void)cookie, (void)bytes;
    check_stack();
    return (ssize_t)size;
}
#endif

HANDLER(on_alarm)
{
    check_stack();
}

HANDLER(on_fault)
{
    check_stack();
    siglongjmp(recover, 1);
}

static void call_back(void)
{
    is_looking = true;
    free(strdup("text"));
    is_looking = false;
#ifdef OWN_STREAM
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_to_nowhere});
    CHECK(fputs("text", stream) >= 0 && fclose(stream) == 0);
#endif
}

static void run(void)
{
    static char text[2048];
    static const char *volatile nowhere, *volatile somewhere = text;
    memset(text, 'x', sizeof text - 1);
    check_stack(); /* loads the unwinder */
    handle(SIGALRM, on_alarm, 0);
    handle(SIGSEGV, on_fault, 0);
    for (volatile int round = 0; round < ROUNDS; round++) {
        set_alarm(1 + round % 5, 0);
        for (int i = 0; i < CALLS_PER_ROUND; i++)
            CHECK(strnlen(somewhere, sizeof text) == sizeof text - 1);
        set_alarm(0, 0);
        if (sigsetjmp(recover, true) == 0)
            CHECK(strnlen(nowhere, 1) == 2);
        call_back();
    }
    tick_times(HOT);
}
