/*
 * Usage: in_dispatch_handler FILE. Uses Syscall User Dispatch, and waits in its handler, with every
 * syscall still caught, until the first byte of FILE is set. It sets the second as it gets there.
 */
#include "checkpoint.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static volatile char selector;
static volatile char *flags;
static volatile int caught;

static void wait_for_flag(int signal __attribute__((unused)))
{
    flags[1] = 1;
    while (!flags[0])
        continue;
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    caught++;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    flags = mmap(NULL, 2, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
    signal(SIGSYS, wait_for_flag);
    CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector) == 0);
    checkpoint("ready");
    for (int i = 0; i < 2; i++) {
        selector = SYSCALL_DISPATCH_FILTER_BLOCK;
        syscall(SYS_getegid);
    }
    return caught != 2;
}
