/*
 * Runs a command as if on Linux 5.11 to 6.3, where ptrace cannot set syscall user dispatch; or with
 * "5.10" first, where nothing can.
 */
#include "checkpoint.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>

static void fail_with(unsigned number, unsigned first_argument, unsigned error)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first_argument, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

int main(int argc, char **argv)
{
    enum {
        SET_DISPATCH = 0x4210,
        GET_DISPATCH = 0x4211,
        PRCTL_OF_I386 = 172,
    };
    CHECK(argc > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    fail_with(SYS_ptrace, SET_DISPATCH, EIO);
    fail_with(SYS_ptrace, GET_DISPATCH, EIO);
    if (strcmp(argv[1], "5.10") == 0) {
        fail_with(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, EINVAL);
        fail_with(PRCTL_OF_I386, PR_SET_SYSCALL_USER_DISPATCH, EINVAL);
    }
    CHECK(execv(argv[2], argv + 2) == 0);
}
