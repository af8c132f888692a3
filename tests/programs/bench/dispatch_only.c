/* Preloaded, it turns on Syscall User Dispatch and lets every call by: the kernel's own cost. */
#include <sys/prctl.h>

static char selector = SYSCALL_DISPATCH_FILTER_ALLOW;

__attribute__((constructor)) static void turn_on(void)
{
    prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector);
}
