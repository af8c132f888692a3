#include "session/untraced.h"

#include "base/clock.h"
#include "host/resource_usage.h"
#include "session/descendants.h"
#include "sources/facts/kernel_usage.h"
#include "sources/perf/perf_ring.h"
#include "symbols/object_file.h"
#include "symbols/runtimes/runtimes.h"

#include <unistd.h>

/* Messages are counted for one ABI only, and a thread's id leads to no process's clock. */
static bool can_be_counted(pid_t pid, const struct module *module)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    return object_file_abi(module->file) == abis[0] && procfs_read(pid, "status", &status) &&
           procfs_number(&status, "Tgid", 10) == (uint64_t)pid;
}

/* A runtime's frames are in its memory, which Yama may hide from one who can have its samples. */
static bool can_be_sampled(struct address_space *space, const struct module *module)
{
    uint8_t byte;
    return !runtimes_of(space) || address_space_read(space, module->start, &byte, sizeof byte);
}

/* Otherwise the engine attaches, or says why it cannot. */
static bool can_be_watched(pid_t pid, bool counts)
{
    struct address_space *space = address_space_create(pid);
    size_t count;
    const struct module *modules = address_space_modules(space, &count);
    bool can = count && (counts ? can_be_counted(pid, modules) : can_be_sampled(space, modules));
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

static uint64_t reads_and_writes(const pid_list *pids)
{
    uint64_t count = 0;
    vec_for_each (pid, pids)
        count += process_reads_and_writes(*pid);
    return count;
}

/* To tell a message, the kernel records each of these, at twenty times the agent's cost. */
static bool moves_data_too_often(const pid_list *pids)
{
    enum {
        BEARABLE_RATE = 50000, /* a second */
        TRIAL_MICROSECONDS = 20000,
    };
    uint64_t start = clock_now(), before = reads_and_writes(pids);
    usleep(TRIAL_MICROSECONDS);
    uint64_t count = excess(reads_and_writes(pids), before);
    return count > BEARABLE_RATE * (clock_now() - start) / NS_PER_SECOND;
}

/* A child's counters must be read as it exits, and a sample's stops would count as switches. */
static bool can_count_untraced(const struct options *options, const struct needs *needs)
{
    return !options->engine.follow_forks && !options->attaches_children && !needs->samples.period &&
           kernel_usage_is_allowed() && !moves_data_too_often(&options->pids);
}

bool can_spare_ptrace(const struct options *options, const struct needs *needs)
{
    const struct engine_config *engine = &options->engine;
    bool counts = needs->facts & FACT_USAGE;
    vec_for_each (view, &options->views)
        if (!(*view)->can_spare_ptrace)
            return false;
    if (options->command || options->system || engine->mode != ENGINE_AUTO ||
        engine->detach_at_exec || needs->samples.pauses || !has_perf_events() ||
        !(counts ? can_count_untraced(options, needs) : call_needs_are_empty(&needs->calls)))
        return false;
    struct perf_scope scope = {0};
    vec_copy(&scope.pids, &options->pids);
    if (options->attaches_children)
        attach_descendants(&(struct source_context){.scope = &scope});
    bool can = true;
    vec_for_each (pid, &scope.pids)
        can = can && can_be_watched(*pid, counts);
    vec_deinit(&scope.pids);
    return can;
}
