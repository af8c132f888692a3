/*
 * Usage: surroundings KIND [COMMAND...]. Sets something up that a tracer must reckon with. Then it
 * runs the command, or else makes 300 calls of getppid between "ready" and "done".
 */
#include "checkpoint.h"

#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void filter(unsigned number, unsigned verdict)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

TRACED int work(void *unused __attribute__((unused)))
{
    for (int i = 0; i < 300; i++)
        CHECK(getppid() > 0);
    return 0;
}

static int gate[2];

static int work_when_told(void *unused __attribute__((unused)))
{
    char byte;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    CHECK(read(gate[0], &byte, 1) == 1);
    return work(NULL);
}

int main(int argc, char **argv)
{
    static char stack[1 << 16] __attribute__((aligned(16)));
    const char *kind = argv[1];
    CHECK(argc > 1 && pipe(gate) == 0);
    if (strcmp(kind, "harmless-filter") == 0)
        filter(SYS_memfd_create, SECCOMP_RET_ALLOW);
    if (strcmp(kind, "no-madvise") == 0)
        filter(SYS_madvise, SECCOMP_RET_KILL_PROCESS);
    if (strcmp(kind, "deadly-filter") == 0)
        filter(SYS_memfd_create, SECCOMP_RET_KILL_PROCESS);
    if (strcmp(kind, "no-kcmp") == 0)
        filter(SYS_kcmp, SECCOMP_RET_ERRNO | EPERM);
    if (strcmp(kind, "no-forced-writes") == 0)
        filter(SYS_pwrite64, SECCOMP_RET_ERRNO | EIO);
    if (strcmp(kind, "kernel-worker") == 0)
        syscall(SYS_io_uring_setup, 4, &(struct io_uring_params){.flags = IORING_SETUP_SQPOLL});
    /* The forked child looks just like one that shares the memory, but must not be taken for one.
     */
    if (strcmp(kind, "sharer") == 0) {
        CHECK(clone(work_when_told, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL) > 0);
        if (fork() == 0)
            _exit(work_when_told(NULL));
    }
    if (argc > 2)
        CHECK(execv(argv[2], argv + 2) == 0);

    checkpoint("ready");
    work(NULL);
    CHECK(write(gate[1], "go", 2) == 2);
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
    checkpoint("done");
    return 0;
}
