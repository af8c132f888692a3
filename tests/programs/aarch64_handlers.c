/*
 * Waits at "ready" inside a handler that blocks every signal. Then it returns from some handlers
 * and jumps out of others, and after each step says how often 300 syscalls made it sleep.
 */
#include "checkpoint.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>

static sigjmp_buf outside;

static long sleeps_in_syscalls(void)
{
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    for (int i = 0; i < 300; i++)
        getppid();
    getrusage(RUSAGE_SELF, &after);
    return after.ru_nvcsw - before.ru_nvcsw;
}

static void wait_for_tracer(int number)
{
    (void)number;
    checkpoint("ready");
    sleeps_in_syscalls();
}

static void do_nothing(int number)
{
    (void)number;
}

static void jump_out(int number)
{
    siglongjmp(outside, number);
}

static void take_signal(void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigfillset(&action.sa_mask);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    if (!sigsetjmp(outside, 1))
        raise(SIGUSR1);
    printf("%ld sleeps\n", sleeps_in_syscalls());
    sigset_t blocked;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGTRAP));
}

int main(void)
{
    static char alternate[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL) == 0);
    take_signal(wait_for_tracer, 0);
    take_signal(do_nothing, 0);
    take_signal(do_nothing, SA_ONSTACK);
    take_signal(jump_out, 0);
    take_signal(jump_out, SA_ONSTACK);
    return 0;
}
