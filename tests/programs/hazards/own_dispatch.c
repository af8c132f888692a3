/* Uses Syscall User Dispatch itself, as Wine does, to catch the syscalls of foreign code. */
#include "hazard.h"

#include <linux/prctl.h>

static volatile char selector;

HANDLER(emulate)
{
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RAX] = 1234;
}

static void run(void)
{
    handle(SIGSYS, emulate, 0);
    tick_times(HOT);
    CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector) == 0);
    for (int i = 0; i < HOT; i++) {
        long result;
        selector = SYSCALL_DISPATCH_FILTER_BLOCK;
        __asm__ volatile("syscall" : "=a"(result) : "a"(SYS_getegid) : "rcx", "r11", "memory");
        CHECK(result == 1234);
        tick();
    }
    CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) == 0);
    tick_times(HOT);
}
