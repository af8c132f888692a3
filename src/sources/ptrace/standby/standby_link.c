#include "sources/ptrace/standby/standby_link.h"

#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/standby/standby_actions.h"
#include "sources/ptrace/standby/standby_journal.h"
#include "sources/ptrace/standby/standby_threads.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/task.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

struct standby_link *standby_of(const struct task *task)
{
    struct sites *sites = task->space->sites;
    return sites && sites->standby.image ? &sites->standby : NULL;
}

struct standby_link *standby_mapped_in(const struct space *space)
{
    return space->sites && space->sites->standby.image ? &space->sites->standby : space->parting;
}

bool standby_go_without(struct task *task, const char *obstacle)
{
    const struct engine_config *config = &task->engine->config;
    if (config->kill_on_exit || config->seccomp_filtered) /* it is to die with xtrace */
        return true;
    if (config->mode != ENGINE_AUTO) {
        task_notice(task, "it would not outlive a SIGKILL to xtrace: %s", obstacle);
        return true;
    }
    AUTO_FREE char *reason =
        xasprintf("with its code changed it would not outlive a SIGKILL to xtrace, as %s; "
                  "--engine=agent takes that risk",
                  obstacle);
    retreat_begin(task, REACH_NOTHING, reason);
    if (task->space->sites && task->space->retreating)
        task->space->sites->staging.withholds_patches = true;
    return false;
}

#define FORBIDS_HEALING "its seccomp filter forbids what it needs to restore itself"

static const struct {
    const char *name;
    uint64_t args[SYSCALL_ARG_COUNT];
} healing_calls[] = {
    {"rt_sigaction", {SIGTRAP, 0, 0, sizeof(uint64_t)}},
    {"rt_sigprocmask", {SIG_SETMASK, 0, 0, sizeof(uint64_t)}},
    {"rt_sigreturn"},
    {"getpid"},
    {"gettid"},
    {"madvise", {0, STANDBY_PAGE, MADV_DONTNEED}},
    {"mprotect", {0, STANDBY_PAGE, PROT_READ | PROT_WRITE}},
    {"prctl", {PR_SET_SYSCALL_USER_DISPATCH}},
    {"ppoll"},
    {"restart_syscall"},
    {"clock_gettime"},
};

static bool filter_allows_healing(struct task *task)
{
    for (size_t i = 0; i < COUNT_OF(healing_calls); i++)
        if (!seccomp_allows(task, abi_syscall_number(task->thread.abi, healing_calls[i].name),
                            healing_calls[i].args, task_pc(task)))
            return false;
    return true;
}

/* The thunks stay in as it comes, so it must also let each signal's action be put back. */
static bool spares_standby(struct task *task, const struct sock_fprog *filter)
{
    const struct abi *abi = task->thread.abi;
    target_addr data = standby_of(task)->image;
    bool spares = true;
    for (size_t i = 0; i < COUNT_OF(healing_calls); i++)
        spares &=
            seccomp_filter_allows(task, filter, abi_syscall_number(abi, healing_calls[i].name),
                                  healing_calls[i].args, task_pc(task));
    int number = abi_syscall_number(abi, "rt_sigaction");
    for (uint64_t signal = 1; signal < NSIG; signal++) {
        const uint64_t args[SYSCALL_ARG_COUNT] = {signal, data, data, sizeof(uint64_t)};
        spares &= seccomp_filter_allows(task, filter, number, args, task_pc(task));
    }
    return spares;
}

bool standby_is_spared_by_request(struct task *task, const struct syscall_rule *rule,
                                  const uint64_t *args)
{
    if (!standby_of(task) || seccomp_request_must_fail(rule, args))
        return true;
    struct sock_fprog filter = seccomp_read_request(task, rule, args);
    bool is_spared = filter.len && spares_standby(task, &filter);
    free(filter.filter);
    return is_spared;
}

void standby_check_request(struct task *task, const struct syscall_rule *rule, const uint64_t *args)
{
    if (task->engine->config.mode == ENGINE_AUTO && !standby_is_spared_by_request(task, rule, args))
        standby_go_without(task, FORBIDS_HEALING);
}

static bool suits_machine(void)
{
    return getpagesize() == STANDBY_PAGE;
}

bool standby_permits_changes(struct task *task)
{
    if (seccomp_reads_pc(task)) {
        retreat_begin(task, REACH_NOTHING, SECCOMP_READS_PC);
        return false;
    }
    if (!suits_machine())
        return standby_go_without(task, "this kernel's pages are not of 4 KB");
    /* A filter that is still arriving is judged when it has come. */
    if (task->process->filters_arriving || !seccomp_is_stricter(task) ||
        filter_allows_healing(task))
        return true;
    return standby_go_without(task, task->seccomp.opaque
                                        ? "it has a seccomp filter that xtrace cannot read"
                                        : FORBIDS_HEALING);
}

static bool write_image(struct task *task, const struct standby_link *link)
{
    const struct abi_standby *port = link->port;
    return remote_write(task, link->image, port->image, (size_t)(port->image_end - port->image)) &&
           STANDBY_WRITE(task, link, tables.forced_signals, &(uint64_t){FORCED_SIGNALS});
}

static bool map_image(struct task *task, struct standby_link *link)
{
    int64_t image = sites_map(task, 0, sizeof(struct standby), PROT_READ | PROT_EXEC, NULL);
    if (image < 0)
        return false;
    link->port = task_cpu(task)->standby;
    link->image = (target_addr)image;
    link->owner = task->space;
    struct remote_syscall open_state = {
        .name = "mprotect",
        .args = {STANDBY_ADDRESS(link, state), sizeof(struct standby_state),
                 PROT_READ | PROT_WRITE},
    };
    bool is_alone = task->space->tasks.count == 1;
    return write_image(task, link) && (is_alone ? standby_actions_front_after(task, &open_state)
                                                : remote_syscall(task, &open_state) == 0);
}

void standby_install(struct task *task)
{
    struct space *space = task->space;
    struct standby_link *link = &space->sites->standby;
    if (link->is_tried)
        return;
    link->is_tried = true;
    if (!suits_machine() || !task->at_safe_point)
        return;
    if (!map_image(task, link)) {
        link->image = 0;
        if (space->is_frozen)
            retreat_and_return(task);
        else if (task->state != TASK_EXITING)
            standby_go_without(task, "no memory can be mapped in it");
        return;
    }
    task_log(task, DEBUG_DECISIONS, "the standby is at %#llx", (unsigned long long)link->image);
    /* First, so that none of them could see a thunk without checking in. */
    vec_for_each (member, &space->tasks)
        if ((*member)->state == TASK_PARKED)
            standby_threads_enrol(*member);
    space->finisher = 0;
    standby_prepare(task);
    vec_for_each (member, &space->tasks)
        if ((*member)->state == TASK_PARKED)
            standby_prepare(*member);
}

void standby_prepare(struct task *task)
{
    if (task->state == TASK_EXITING)
        return;
    standby_go_on_parting(task);
    if (!standby_of(task))
        return;
    /* It may stay there for long, and half out of a stub or the agent. */
    if (task->state == TASK_PARKED && !task->standby.resume && task->standby.record)
        standby_threads_hold(task);
    standby_threads_enrol(task);
    if (!task->at_safe_point || task->signal_to_send)
        return;
    standby_actions_update(task);
    dispatch_update_tripwire(task);
}

target_addr standby_note_agent(struct task *task, const struct agent_link *agent)
{
    const struct standby_link *link = standby_of(task);
    task_log(task, DEBUG_DECISIONS, "the agent is at %#llx", (unsigned long long)agent->image);
    if (!link)
        return 0;
    const struct agent_header *header = agent_image_header(agent->port);
    struct standby_agent entry = {
        .syscall = header->own_syscall ? agent->image + header->own_syscall : 0,
        .abandoned = agent->tables + offsetof(struct agent_tables, abandoned),
        .code = {agent->image, agent->tables},
        .hooks = {agent_stop_address(agent) + task_cpu(task)->breakpoint_size, agent->tables},
        .hook_restart = agent->image + header->restart,
    };
    STANDBY_WRITE(task, link, tables.agent, &entry);
    return link->image;
}

void standby_begin_parting(struct task *task, const struct standby_link *link, bool stays_mapped)
{
    if (!link->image)
        return;
    struct standby_link *parting = task->space->parting = xmemdup(link, sizeof *link);
    parting->stays_mapped = stays_mapped;
    task->space->finisher = 0;
    standby_journal_close(task, parting);
    if (stays_mapped)
        return;
    /* These refer to the other memory. */
    STANDBY_WRITE(task, parting, state.threads[0], &(struct standby_thread){0});
    struct standby_agent agent;
    if (remote_read(task, STANDBY_ADDRESS(parting, tables.agent), &agent, sizeof agent))
        STANDBY_WRITE(task, parting, tables.agent, &(struct standby_agent){.code = agent.code});
}

static bool is_still_needed(const struct space *space)
{
    vec_for_each (member, &space->tasks)
        if ((*member)->state != TASK_EXITING &&
            ((*member)->process->forced.is_fronted || (*member)->standby.stub))
            return true;
    return false;
}

void standby_go_on_parting(struct task *task)
{
    struct space *space = task->space;
    struct standby_link *link = space->parting;
    if (!link || !task->at_safe_point || task->state == TASK_EXITING)
        return;
    hidden_reveal(task, FORCED_SIGNALS);
    standby_threads_forget(task);
    link->stays_mapped |= !standby_actions_restore(task);
    if (is_still_needed(space))
        return;
    space->parting = NULL;
    if (!link->stays_mapped)
        REMOTE_SYSCALL(task, "munmap", link->image, sizeof(struct standby));
    free(link);
}
