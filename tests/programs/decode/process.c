/* Processes, credentials and limits. */
#include "calls.h"

#include <linux/sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

static long silent_child(int signal)
{
    toggle_comparing();
    long child = fork();
    if (!child) {
        if (signal)
            raise(signal);
        _exit(42);
    }
    siginfo_t info;
    waitid(P_PID, child, &info, WEXITED | WSTOPPED | WNOWAIT);
    toggle_comparing();
    return child;
}

static void waiting(void)
{
    int *status = room(sizeof *status);
    CALL(wait4, -1, status, WNOHANG, NULL);
    silent_child(0);
    CALL(wait4, -1, status, __WALL, room(sizeof(struct rusage)));
    long stopped = silent_child(SIGSTOP);
    CALL(wait4, -1, status, WUNTRACED, NULL);
    CALL(wait4, -1, status, WNOHANG, NULL);
    CALL(waitid, P_ALL, 0, room(128), WEXITED | WNOHANG, NULL);
    toggle_comparing();
    kill(stopped, SIGKILL);
    toggle_comparing();
    CALL(wait4, -1, status, 0, NULL);
    CALL(waitid, 3, 99, NULL, WEXITED, NULL);
}

/* Sharing handlers without sharing memory is refused, so none of these makes a process. */
static void cloning(void)
{
    CALL(clone, CLONE_SIGHAND | SIGCHLD, NULL);
    CALL(clone, CLONE_SIGHAND | CLONE_PARENT_SETTID | CLONE_SETTLS | CLONE_CHILD_SETTID, 16, 32, 48,
         64);
    CALL(clone3, PUT(struct clone_args, CLONE_SIGHAND, 1, 2, 3, SIGCHLD, 4, 5, 6), 64);
    CALL(
        clone3,
        PUT(struct clone_args,
            CLONE_SIGHAND | CLONE_PIDFD | CLONE_PARENT_SETTID | CLONE_SETTLS | CLONE_CHILD_CLEARTID,
            1, 2, 3, 999, 0, 0, 6, (uintptr_t)PUT(int[2], 7, 8), 2, 9),
        88);
    CALL(clone3, PUT(uint64_t[12], ~CLONE_UNTRACED, [11] = 1), 96);
    CALL(clone3, room(64), 63);
    CALL(unshare, CLONE_FS | 1);
    CALL(setns, -1, CLONE_NEWNET);
    CALL(setns, -1, 1);
    CALL_NUMBER(470, PUT(uint32_t[8], 32, 1, 2, 0, CLONE_NEWNS, 3, -1, -1), room(8), 1, 1);

    toggle_comparing();
    int *id = room(sizeof *id);
    struct clone_args *args = PUT(struct clone_args, CLONE_PIDFD, (uintptr_t)id);
    toggle_comparing();
    if (!CALL(clone3, args, sizeof *args))
        _exit(0);
}

static void executing(void)
{
    char *missing = text("missing");
    char **two = PUT(char *[3], text("a"), text("an argument that is longer than the limit"), NULL);
    CALL(execve, missing, two, two);
    CALL(execve, missing, PUT(char *[2], BAD, text("b")), PUT(char *, text("A=1")));
    CALL(execve, missing, NULL, BAD);
    CALL(execveat, AT_FDCWD, missing, two + 2, two + 2, AT_SYMLINK_NOFOLLOW);
    char **many = room(35 * sizeof *many);
    for (int i = 0; i < 34; i++)
        many[i] = two[0];
    CALL(execve, missing, many, two + 1);
}

static void identities(void)
{
    CALL(setuid, -1);
    CALL(setreuid, -1, DIRTY(-1));
    CALL(setresgid, -1, -1, -1);
    CALL(getresuid, BAD, NULL, room(4));
    CALL(setgroups, 3, PUT(uint16_t[2], 1, 0xffff));
    CALL(setgroups, 70000, room(4));
    CALL(getgroups, -1, room(4));
#ifdef SYS_setuid32
    CALL(setuid32, -1);
#endif
    CALL(getpid);
    CALL(getpgid, -1);
    CALL(setpgid, -1, -2);
    CALL(pidfd_getfd, -1, 1, 1);
    CALL(kcmp, -1, -1, 0, 1, 2);
    CALL(kcmp, getpid(), getpid(), 0, 0, 0);
    CALL(pidfd_getfd, CALL(pidfd_open, getpid(), 0), 0, 1);
    CALL(kcmp, -1, -1, 1, 1, 2);
    CALL(kcmp, -1, -1, 7, 1, PUT(uint32_t[3], 1, 2, 3));
    CALL(personality, 0xffffffff);
    CALL(personality, 0x20008);
    CALL(personality, 0);
}

static void limits(void)
{
    CALL(prlimit64, 0, RLIMIT_CORE, PUT(uint64_t[2], 0, 0), NULL);
    CALL(prlimit64, 0, 99, PUT(uint64_t[2], 8 << 20, -1), room(16));
    CALL(setrlimit, 99, PUT(long[2], 1024, -1));
    CALL(getrlimit, RLIMIT_CORE, room(2 * sizeof(long)));
    CALL(getrusage, RUSAGE_THREAD, room(sizeof(struct rusage)));
    CALL(times, room(4 * sizeof(long)));
    CALL(sysinfo, room(IS_32_BIT ? 64 : 112));
    CALL(uname, room(6 * 65));
    CALL(getrandom, room(4), 0, 1);
    CALL(getrandom, room(40), 40, 0);
    CALL_NUMBER(500, 1, 2, 3, 4, 5, 6);
}

int main(void)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, NULL);
    begin_calls();
    waiting();
    cloning();
    executing();
    identities();
    limits();
    return end_calls();
}
