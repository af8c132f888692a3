/* Why the kernel would not open a perf event, and what to do about it. */
#include "sources/perf/perf_ring.h"
#include "sources/perf/perf_scope.h"

#include <errno.h>
#include <unistd.h>

static char *explain_denial(const struct perf_event_attr *attributes, pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer level = {0};
    if (geteuid() == 0)
        return xstrdup("the kernel refuses it even to root; in a container, allow "
                       "perf_event_open and CAP_PERFMON");
    if (tid > 0 && perf_can_open(attributes))
        return xasprintf("this user may not watch process %d; run xtrace with sudo", tid);
    if (!buffer_add_file(&level, "/proc/sys/kernel/perf_event_paranoid"))
        return xstrdup("this user may not use perf events; run xtrace with sudo");
    return xasprintf("kernel.perf_event_paranoid is %ld; run xtrace with sudo",
                     strtol(buffer_text(&level), NULL, 10));
}

static bool lacks_thread_inheritance(struct perf_event_attr attributes)
{
    bool was_wanted = attributes.inherit_thread;
    attributes.inherit_thread = false;
    return was_wanted && perf_can_open(&attributes);
}

char *perf_refusal_reason(int cause, const struct perf_event_attr *attributes, pid_t tid)
{
    bool is_hardware = is_hardware_counter(attributes);
    if (cause == EACCES || cause == EPERM)
        return explain_denial(attributes, tid);
    if (cause == ENOSYS)
        return xstrdup("this kernel has no perf events; use one built with CONFIG_PERF_EVENTS");
    if (cause == EMFILE || cause == ENFILE)
        return xstrdup("too many open files; select fewer events, or raise ulimit -n");
    if (cause == EINVAL && lacks_thread_inheritance(*attributes))
        return xstrdup("before Linux 5.13, threads cannot be followed apart from child "
                       "processes; add -f");
    if (is_hardware && cause == EOPNOTSUPP && attributes->sample_period)
        return xstrdup("this machine cannot sample that counter; count it with -c");
    if (is_hardware &&
        (cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV || cause == EINVAL))
        return xstrdup("this machine has no such hardware counter, as is usual in a virtual "
                       "machine; xtrace --list --event '*' shows what it has");
    return xasprintf("the kernel refuses it (%s); leave it out", strerror(cause));
}

bool perf_explain_refusal(const struct perf_event_attr *attributes, pid_t tid, const char *name,
                          struct error *error)
{
    int cause = errno;
    AUTO_FREE char *explanation = perf_refusal_reason(cause, attributes, tid);
    error_set(error, cause, "cannot watch %s: %s", name, explanation);
    return false;
}
