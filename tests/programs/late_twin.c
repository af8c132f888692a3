/*
 * A parent makes many calls, while its child only spins. So at the child's first stop, which is for
 * a syscall, xtrace has both a new detour to send it to and all of the parent's jumps to map.
 */
#include "checkpoint.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define FOUR_TIMES(call) call, call, call, call

static long raw_getppid(void)
{
    long result = SYS_getppid;
    __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
    return result;
}

int main(int argc __attribute__((unused)), char **argv)
{
    volatile int *may_go =
        mmap(NULL, sizeof *may_go, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t parent = getpid(), child = fork();
    if (!child) {
        while (!*may_go)
            continue;
        return raw_getppid() != parent;
    }
    checkpoint("ready");
    FOUR_TIMES(FOUR_TIMES(free(strdup(argv[0]))));
    /* By the time of this stop, all those jumps are known. */
    CHECK(getpgid(child) > 0);
    *may_go = 1;
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    return 0;
}
