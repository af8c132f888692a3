#include "sources/ptrace/refusals.h"

#include "base/alloc.h"
#include "host/procfs.h"

#include <errno.h>
#include <unistd.h>

static bool has_ended(struct buffer *status)
{
    const char *state = procfs_field(status, "State");
    return !state || *state == 'Z' || *state == 'X';
}

bool refusal_is_harmless(pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    return !procfs_read(tid, "status", &status) || has_ended(&status) ||
           procfs_number(&status, "TracerPid", 10) == (uint64_t)getpid();
}

static int yama_scope(void)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!buffer_add_file(&text, "/proc/sys/kernel/yama/ptrace_scope"))
        return 0;
    return (int)strtol(buffer_text(&text), NULL, 10);
}

static char *why_not_permitted(struct buffer *status)
{
    int scope = yama_scope();
    uid_t owner = (uid_t)procfs_number(status, "Uid", 10);
    if (scope == 3)
        return xstrdup("kernel.yama.ptrace_scope is 3, which forbids all tracing until reboot");
    if (geteuid() == 0)
        return xstrdup(
            "permission denied: xtrace lacks CAP_SYS_PTRACE, or a security policy forbids it; "
            "run with sudo, or give its container --cap-add=SYS_PTRACE");
    if (owner != getuid())
        return xasprintf("permission denied: it belongs to user %u; run with sudo", owner);
    if (scope)
        return xasprintf("kernel.yama.ptrace_scope is %d; run with sudo%s", scope,
                         scope == 1 ? ", or start the program under xtrace" : "");
    return xstrdup("permission denied: it has changed its privileges or made itself "
                   "non-dumpable; run with sudo");
}

static char *reason_for(pid_t tid, int cause, struct buffer *status)
{
    pid_t tracer = (pid_t)procfs_number(status, "TracerPid", 10);
    if (has_ended(status))
        return xstrdup("it has exited, and only waits for its parent to notice");
    if (procfs_is_kernel_thread(tid))
        return xstrdup("it is a kernel thread, which has no program to trace; name a process");
    if (tid == getpid())
        return xstrdup("it is this xtrace; name another process");
    if (tracer)
        return xasprintf("it is already traced by %d (%s); end that first", tracer,
                         procfs_comm(tracer));
    return cause == EPERM ? why_not_permitted(status) : xstrdup(strerror(cause));
}

bool refusal_explain(pid_t tid, int cause, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    if (!procfs_read(tid, "status", &status))
        return errno == ENOENT || errno == ESRCH
                   ? fail(error, "cannot attach to %d: no such process; find its id with pgrep",
                          tid)
                   : fail_errno(error, "cannot attach to %d: cannot read its status", tid);
    AUTO_FREE char *reason = reason_for(tid, cause, &status);
    return fail(error, "cannot attach to %d (%s): %s", tid, procfs_comm(tid), reason);
}

bool refusal_explain_command(pid_t pid, int cause, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    procfs_read(pid, "status", &status);
    AUTO_FREE char *reason = reason_for(pid, cause, &status);
    return fail(error, "cannot trace the command: %s", reason);
}
