/*
 * For LD_PRELOAD. Kills xtrace's engine just before its DIE_AFTER'th change to a target: a ptrace
 * request, a write to its memory or a wait. So a test can reach windows that last a microsecond.
 * If FREEZE_BY names a cgroup.freeze, it freezes that cgroup then instead. If ONLY_DISPATCHED is
 * set, the only steps are those that resume a thread, other than the first, from a SIGSYS. If
 * ONLY_SYSCALL has a number, they are those that let a thread go into that syscall.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static long steps_left;
static pid_t first_thread;

static bool is_choosy(void)
{
    return getenv("ONLY_DISPATCHED") || getenv("ONLY_SYSCALL");
}

static bool is_chosen_stop(pid_t tid)
{
    const char *number = getenv("ONLY_SYSCALL");
    struct __ptrace_syscall_info call;
    siginfo_t info;
    if (number)
        return NEXT(ptrace)(PTRACE_GET_SYSCALL_INFO, tid, sizeof call, &call) > 0 &&
               call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == strtoul(number, NULL, 10);
    return tid != first_thread && NEXT(ptrace)(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 &&
           info.si_signo == SIGSYS;
}

static void step(bool is_chosen)
{
    if (steps_left <= 0 || (!is_chosen && is_choosy()) || --steps_left)
        return;
    steps_left = -1;
    /* So that the other threads come to their stops, and all are set free at once. */
    if (is_choosy())
        usleep(20000);
    const char *freezer = getenv("FREEZE_BY");
    int fd = freezer ? open(freezer, O_WRONLY | O_CLOEXEC) : -1;
    if (fd < 0 || write(fd, "1", 1) != 1)
        kill(getpid(), SIGKILL);
    close(fd);
}

long ptrace(enum __ptrace_request request, ...)
{
    va_list args;
    va_start(args, request);
    pid_t tid = va_arg(args, pid_t);
    void *address = va_arg(args, void *);
    void *data = va_arg(args, void *);
    va_end(args);
    const char *limit = getenv("DIE_AFTER");
    if (request == PTRACE_SEIZE && !steps_left && limit) {
        steps_left = strtol(limit, NULL, 10);
        first_thread = tid;
    } else {
        step((request == PTRACE_SYSCALL || request == PTRACE_CONT) && is_chosen_stop(tid));
    }
    return NEXT(ptrace)(request, tid, address, data);
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    step(false);
    return NEXT(pwrite)(fd, buf, n, offset);
}

pid_t waitpid(pid_t pid, int *stat_loc, int options)
{
    step(false);
    return NEXT(waitpid)(pid, stat_loc, options);
}
