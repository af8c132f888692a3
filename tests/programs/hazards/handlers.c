/* Calls made in signal handlers, nested, and given "altstack" on an alternate stack. */
#include "hazard.h"

static char alternate[1 << 16];
static volatile int handled, on_alternate;

HANDLER(on_inner)
{
    char *frame = __builtin_frame_address(0);
    on_alternate += frame >= alternate && frame < alternate + sizeof alternate;
    tick();
    handled++;
}

HANDLER(on_outer)
{
    CHECK(info->si_code == SI_QUEUE && info->si_pid == getpid());
    handled += info->si_value.sival_int;
    tick();
    raise(SIGUSR2);
}

static void run(void)
{
    int flags = has_argument("altstack") ? SA_ONSTACK : 0;
    CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL) == 0);
    handle(SIGUSR1, on_outer, flags);
    handle(SIGUSR2, on_inner, flags);
    handled = on_alternate = 0;
    for (int i = 0; i < HOT / 2; i++)
        sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = i});
    printf("%d %d\n", handled, on_alternate);
}
