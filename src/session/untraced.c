#include "session/untraced.h"

#include "base/clock.h"
#include "decode/names.h"
#include "session/descendants.h"
#include "sources/perf/perf_ring.h"
#include "symbols/runtimes/runtimes.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool can_be_sampled(pid_t pid)
{
    struct address_space *space = address_space_create(pid);
    size_t modules;
    address_space_modules(space, &modules);
    bool can = modules && !runtimes_may_stop_samples(space);
    address_space_destroy(space);
    return can;
}

/* Before Linux 5.13, an event cannot go to new threads without going to children too. */
static bool has_perf_events(void)
{
    struct perf_event_attr probe = perf_software_event(PERF_COUNT_SW_CPU_CLOCK);
    probe.inherit = probe.inherit_thread = probe.disabled = true;
    return perf_can_open(&probe);
}

bool can_sample_untraced(const struct options *options, const struct needs *needs)
{
    const struct sample_needs *samples = &needs->samples;
    const struct engine_config *engine = &options->engine;
    vec_for_each (view, &options->views)
        if (!(*view)->only_samples)
            return false;
    if (options->command || options->system || engine->mode != ENGINE_AUTO ||
        engine->detach_at_exec || samples->pauses || (needs->facts & ~(unsigned)FACT_DEBUG_DATA) ||
        !call_needs_are_empty(&needs->calls) || !has_perf_events())
        return false;
    struct perf_scope scope = {0};
    vec_copy(&scope.pids, &options->pids);
    if (options->attaches_children)
        attach_descendants(&(struct source_context){.scope = &scope});
    bool can = true;
    vec_for_each (pid, &scope.pids)
        can = can && can_be_sampled(*pid);
    vec_deinit(&scope.pids);
    return can;
}

void obituaries_add(obituary_list *list, pid_t pid)
{
    vec_push(list, (struct obituary){pid, (int)syscall(SYS_pidfd_open, pid, 0), procfs_comm(pid)});
}

/* PIDFD_GET_INFO has the status of a process that has been reaped, from Linux 6.15. */
static bool ask_pidfd(int pidfd, int *status)
{
    enum {
        INFO_EXIT = 1 << 3
    };
    struct {
        uint64_t mask, cgroup;
        uint32_t ids[11];
        int32_t status;
    } info = {INFO_EXIT};
    bool is_known =
        ioctl(pidfd, _IOWR(0xff, 11, __typeof__(info)), &info) == 0 && (info.mask & INFO_EXIT);
    *status = info.status;
    return is_known;
}

static bool find_status(const struct obituary *obituary, int *status)
{
    CLEANUP(buffer_deinit) struct buffer stat = {0};
    const char *code = procfs_stat_field(obituary->pid, PROCFS_STAT_EXIT_CODE, &stat);
    *status = code ? (int)strtol(code, NULL, 10) : 0;
    return code || ask_pidfd(obituary->pidfd, status);
}

void obituaries_tell(const obituary_list *list, struct sink *sink)
{
    vec_for_each (obituary, list) {
        int status;
        if (procfs_is_running(obituary->pid))
            continue;
        if (!find_status(obituary, &status)) {
            sink_notice(sink, "process %d (%s) has ended; with --engine=ptrace, xtrace says how",
                        obituary->pid, obituary->comm);
        } else if (WIFSIGNALED(status)) {
            struct thread leader = {0, obituary->pid, obituary->pid, obituary->comm, abis[0]};
            sink_send(sink, &(struct event){EVENT_THREAD_END, clock_now(), &leader,
                                            .end = {THREAD_EXITED, status}});
            if (signal_dumps_core(WTERMSIG(status)))
                sink_notice(sink, "the crash has no stack, as this profile held no ptrace; add "
                                  "--engine=ptrace, or read its core with --stack --core");
        }
    }
}

void obituaries_deinit(obituary_list *list)
{
    vec_for_each (obituary, list)
        if (obituary->pidfd >= 0)
            close(obituary->pidfd);
    vec_deinit(list);
}
