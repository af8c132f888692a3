/* Names itself, its group and a child by id in harmless calls, from a new PID namespace. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int reap(pid_t child)
{
    int status;
    return waitpid(child, &status, 0) != child || status;
}

static void name_self(void)
{
    int pair[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    pid_t self = getpid();
    getppid();
    setsid();
    getsid(self);
    getpgid(self);
    syscall(SYS_gettid);
    kill(self, 0);
    kill(-self, 0);
    getpriority(PRIO_PROCESS, (id_t)self);
    getpriority(PRIO_PGRP, (id_t)self);
    syscall(SYS_ioprio_get, 2, self);
    syscall(SYS_fcntl, pair[0], F_SETOWN, -self);
    syscall(SYS_fcntl, pair[0], F_GETOWN_EX, &(struct f_owner_ex){0});
    syscall(SYS_fcntl, pair[0], F_SETOWN, self);
    syscall(SYS_fcntl, pair[0], F_GETOWN);
    getsockopt(pair[0], SOL_SOCKET, SO_PEERCRED, &(struct ucred){0}, &(socklen_t){12});
    setpgid(self, self);
    syscall(SYS_pidfd_open, self, 0);
    /* The id is taken, so this fails. */
    uint64_t cloning[11] = {[8] = (uintptr_t)&self, [9] = 1};
    if (syscall(SYS_clone3, cloning, sizeof cloning) == 0)
        _exit(1);
    syscall(SYS_wait4, -self, NULL, WNOHANG, NULL);
    syscall(SYS_waitid, P_PGID, self, NULL, WEXITED | WNOHANG, NULL);
}

/* The child has another id in each of three namespaces. */
static int name_child(void)
{
    int gate[2];
    if (pipe(gate) || unshare(CLONE_NEWPID))
        return 1;
    pid_t child = fork();
    close(child ? gate[0] : gate[1]);
    if (!child)
        _exit((int)read(gate[0], &child, 1));
    kill(child, 0);
    close(gate[1]);
    return reap(child);
}

int main(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (unshare(CLONE_NEWUSER | CLONE_NEWPID))
        return 77;
    for (int generation = 0; generation < 2; generation++) {
        pid_t child = fork();
        if (child)
            return reap(child);
    }
    name_self();
    return name_child();
}
