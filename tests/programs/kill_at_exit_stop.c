/* For LD_PRELOAD. Kills a thread just before its tracer asks how its chdir has ended. */
#include <dlfcn.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

long ptrace(enum __ptrace_request request, ...)
{
    static bool is_in_chdir;
    va_list args;
    va_start(args, request);
    pid_t tid = va_arg(args, pid_t);
    void *address = va_arg(args, void *);
    struct __ptrace_syscall_info *info = va_arg(args, void *);
    va_end(args);
    if (request == PTRACE_GET_SYSCALL_INFO && is_in_chdir)
        kill(tid, SIGKILL);
    long result = ((__typeof__(&ptrace))dlsym(RTLD_NEXT, "ptrace"))(request, tid, address, info);
    if (request == PTRACE_GET_SYSCALL_INFO)
        is_in_chdir =
            result > 0 && info->op == PTRACE_SYSCALL_INFO_ENTRY && info->entry.nr == SYS_chdir;
    return result;
}
