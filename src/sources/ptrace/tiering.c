#include "sources/ptrace/tiering.h"

#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/link/syscall_table.h"
#include "sources/ptrace/link/thread_table.h"
#include "sources/ptrace/resume.h"
#include "sources/ptrace/sites/history.h"
#include "sources/ptrace/sites/hot_sites.h"
#include "sources/ptrace/sites/jumps.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/returns.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/syscalls/process_changes.h"
#include "sources/ptrace/syscalls/syscall_sites.h"
#include "sources/ptrace/task.h"

#include <sched.h>

enum {
    /* With no probe, the agent spares only syscalls their stops. It costs about as much as 20. */
    SYSCALLS_FOR_AGENT = 64,
    /* A signal's return may hit a site inside a jump now and then. */
    HITS_INSIDE_JUMP = 16,
    MAX_DOUBLINGS = 20,
    MOST_CALLS_MOVED = UINT8_MAX,
};

/* It was attached while waiting in vfork: its child shares the code, and is not traced. */
static bool has_untraced_child(struct task *task)
{
    if (task->seen || !task_is_resumed(task))
        return false;
    const struct syscall_rule *rule = syscall_blocked_in(task);
    return rule && role_makes_task(rule->role);
}

static bool is_shared_with_strangers(struct space *space)
{
    vec_for_each (member, &space->tasks) {
        if (has_untraced_child(*member)) {
            task_notice(*member, "no probe is set until its vfork child calls exec or exits");
            return true;
        }
    }
    return false;
}

/* Its answer could hold one of the standby's thunks, and it began too early to have that taken out.
 */
static bool is_any_in_sigaction(const struct space *space)
{
    vec_for_each (member, &space->tasks) {
        const struct syscall_state *syscall = &(*member)->syscall;
        if (syscall->phase == SYSCALL_INSIDE && syscall->rule->role == ROLE_SIGACTION &&
            (*member)->state != TASK_EXITING)
            return true;
    }
    return false;
}

/* Calls that were open when the space retreated, or a module was withdrawn, are still timed. */
static void watch_open_calls(struct task *task)
{
    vec_for_each (member, &task->space->tasks) {
        const struct open_calls *calls = &(*member)->calls;
        for (size_t i = 0; i < calls->depth; i++)
            if (callee_is_function(calls->storage.items[i]->call.callee))
                returns_watch(task, calls->storage.items[i]->call.caller);
    }
}

static bool open_sites(struct task *task)
{
    struct space *space = task->space;
    const char *problem;
    if (space->reach == REACH_NOTHING || space->retreating ||
        (!space->sites && (space->parting || space->leftovers || space->lent_by ||
                           is_shared_with_strangers(space) || is_any_in_sigaction(space))))
        return false;
    if (!forced_learn_actions(task, &problem)) {
        retreat_begin(task, REACH_NOTHING, problem);
        return false;
    }
    if (!space->sites) {
        if (!standby_permits_changes(task))
            return false;
        task_log(task, DEBUG_DECISIONS, "its code is to be patched");
        space->sites = NEW(struct sites);
        space->needs_scan = true;
        /* With no agent yet, nothing would bring a thread to it. So if it can wait, it does. */
        if (space->reach != REACH_AGENT || space->tasks.count > 1)
            standby_install(task);
    }
    if (space->needs_scan) {
        space->needs_scan = false;
        if (space->named_by != task)
            space_invalidate_modules(space, task);
        modules_scan(task);
        agent_forget_errno(task);
        watch_open_calls(task);
    }
    return !space->retreating;
}

/* No thread may reach a hook without a slot. One that will stop first gets it then. */
static bool all_equipped(struct space *space)
{
    bool ready = true;
    vec_for_each (member, &space->tasks) {
        struct task *task = *member;
        /* If the engine vanishes first, the standby can help it only with a signal. */
        bool can_wait = task->syscall.phase == SYSCALL_INSIDE &&
                        (task->standby.record || !standby_of(task) || task->vfork_child ||
                         !(task->blocked & FORCED_SIGNALS));
        if (task->slot || task->state == TASK_EXITING || task->state == TASK_PARKED || can_wait ||
            !task->seen)
            continue;
        ready = false;
        if (!task->restop_requested && !task->delayed_until) {
            task->restop_requested = true;
            interrupt_task(task);
        }
    }
    return ready;
}

static bool can_write_jumps(struct task *task)
{
    struct space *space = task->space;
    if (!task->thread.abi->agent && space->reach == REACH_AGENT) {
        retreat_begin(task, REACH_TRAPS, "there is no agent for its instruction set");
        return false;
    }
    bool is_leaving = task->park_wanted && task->state != TASK_PARKED;
    if (space->reach != REACH_AGENT || is_leaving || !open_sites(task) ||
        (!space->agent && !(syscall_sites_consider(task) && agent_install(task))) ||
        (!task->slot && !agent_equip(task)) || !all_equipped(space))
        return false;
    if (staging_can_synchronize(task))
        return true;
    retreat_begin(task, REACH_TRAPS, "membarrier is not available in it");
    return false;
}

/* The jumps that are sure to be needed. */
static void cover_ahead(struct task *task)
{
    struct space *space = task->space;
    if (!space->sites || space->reach != REACH_AGENT || !history_has_news(task) ||
        !(space->agent || modules_have_points(space->sites)) || !can_write_jumps(task))
        return;
    agent_publish_known_syscalls(task);
    modules_cover_stubs(task);
    history_replay(task);
}

static const struct syscall_rule *rule_of_next_syscall(struct task *task)
{
    return syscall_rule_for(&task->engine->rules, task->thread.abi,
                            task_registers(task)->word[task_cpu(task)->syscall_number]);
}

/* Once a process has a second thread, registering it holds this one for milliseconds. */
static void register_before_first_thread(struct task *task)
{
    struct space *space = task->space;
    if (!space->agent || space->tasks.count > 1 || !task->syscall.take_stop ||
        task->syscall.phase != SYSCALL_OUTSIDE)
        return;
    uint64_t first_arg = task_registers(task)->word[task_cpu(task)->syscall_args[0]];
    if (clone_flags_of(task, rule_of_next_syscall(task), first_arg) & CLONE_THREAD)
        staging_register(task);
}

void tiering_prepare(struct task *task)
{
    struct space *space = task->space;
    task->restop_requested = false;
    if (task->awaiting_exec || space->is_frozen)
        return;
    if (space->needs_scan && (space->sites || task->engine->config.probes))
        open_sites(task);
    if (space->wants_agent && !space->agent)
        can_write_jumps(task);
    if (space->agent && !task->slot && !space->retreating)
        agent_equip(task);
    else if (task->slot && task->registers_fetched)
        thread_table_update(task);
    if (space->sites && task->process->task_count > 1)
        wrapping_note_threads(task);
    agent_note_threads(task);
    if (space->sites)
        wrapping_enforce_bans(task);
    cover_ahead(task);
    if (hot_sites_wait(task) && can_write_jumps(task))
        hot_sites_rewrite(task);
    syscall_sites_prepare(task);
    dispatch_cover_returns(task);
    register_before_first_thread(task);
    known_stacks_prepare(task);
}

void tiering_arm_parked(struct space *space)
{
    struct task *parked = NULL;
    vec_for_each (member, &space->tasks) {
        struct task *task = *member;
        if (task->state == TASK_PARKED && !(parked && !parked->syscall.interruption))
            parked = task;
    }
    space->wants_agent |= space->tasks.count > 1;
    if (parked) {
        tiering_prepare(parked);
        staging_commit(parked);
    }
}

static void note_lasting_breakpoint(struct task *task, const struct site *site)
{
    struct sites *sites = task->space->sites;
    if (sites->has_lasting_breakpoint || !site->points.count)
        return;
    sites->has_lasting_breakpoint = true;
    task_notice(task,
                "calls of %s, and of any other function with no room for a jump, take stops: their "
                "times are good only to a few microseconds",
                site->points.items[0]->callee->name);
}

/* The site has too little room for a jump. A cold return is not worth the trouble. */
static bool cover_cramped(struct task *task, const struct site *site, bool is_hot)
{
    return ((is_hot || site->points.count) && jumps_cover_leaning(task, site->address, is_hot)) ||
           (is_hot && jumps_cover_overlapping(task, site->address));
}

/* The end of one function and the entry of the next can then both do without stops. */
static bool move_call_of(struct task *task, struct site *site)
{
    target_addr caller;
    if (!site->jump_start || site->calls_moved == MOST_CALLS_MOVED ||
        function_code_bounds(task, site->address).start != site->address ||
        !task_cpu(task)->return_address(task_registers(task), &task->memory, &caller) ||
        !can_write_jumps(task) || !jumps_move_call(task, caller, site->address))
        return false;
    site->calls_moved++;
    return true;
}

/*
 * Two hot sites that cannot both be jumps take turns, each time for twice as long, so that the
 * stops come to at most twice the fewest possible.
 */
void tiering_note_trap(struct task *task, struct site *site)
{
    /* It became a jump after the thread hit it. */
    if (task->space->reach != REACH_AGENT || site->jump_start == site->address || site->unwraps ||
        syscall_sites_keep_trap(task, site) || move_call_of(task, site))
        return;
    bool moves_branches = site->jump_start && !site->branches_moved;
    uint32_t needed = (site->jump_start && !moves_branches ? (uint32_t)HITS_INSIDE_JUMP : 1U)
                      << site->attempts;
    if (++site->hits < needed || !can_write_jumps(task))
        return;
    site->hits = 0;
    if (moves_branches) {
        site->branches_moved = true;
        jumps_move_branches(task, site->address);
        return;
    }
    site->attempts = (uint8_t)min_u64(site->attempts + 1U, MAX_DOUBLINGS);
    if (!jumps_cover(task, site->address) && !site->jump_start &&
        !cover_cramped(task, site, needed >= HITS_INSIDE_JUMP))
        note_lasting_breakpoint(task, site);
    if (site->points.count)
        returns_survey(task, site->address);
}

void tiering_note_new_return(struct task *task, struct site *site)
{
    if (!task->at_safe_point || !can_write_jumps(task))
        return;
    if (!site->jump_start)
        jumps_cover(task, site->address);
    returns_survey(task, site->address - 1);
}

void tiering_note_syscall(struct task *task)
{
    struct space *space = task->space;
    const struct syscall_rule *rule = task->syscall.rule;
    if (space->reach != REACH_AGENT || !task->at_safe_point || rule->abi != task->thread.abi ||
        agent_action_for(rule) == SYSCALL_STOP)
        return;
    if (space->agent)
        agent_publish_syscall(task, rule);
    else if (task->engine->config.mode == ENGINE_AGENT ||
             ++space->syscall_stops >= SYSCALLS_FOR_AGENT + task->engine->config.patience)
        space->wants_agent = true;
}

/* A thread that runs while the agent arrives could not yet do without the engine. */
bool tiering_must_precede(struct task *task, const struct syscall_rule *rule, const uint64_t *args)
{
    struct space *space = task->space;
    if (space->reach != REACH_AGENT || space->agent || space->wants_agent ||
        !(clone_flags_of(task, rule, args[0]) & CLONE_THREAD))
        return false;
    return space->wants_agent = true;
}

static bool cover_syscall(struct task *task, target_addr address)
{
    struct sites *sites = task->space->sites;
    if (map_get(&sites->unfit_syscalls, address) || !can_write_jumps(task))
        return false;
    const struct armed_module *module = modules_at(sites, address);
    struct instruction instruction;
    if (!module || !module->takes_syscall_sites)
        return false;
    if (sites_decode(task, address, &instruction) && instruction.flow == FLOW_SYSCALL &&
        jumps_cover(task, address))
        return true;
    map_put(&sites->unfit_syscalls, address, sites);
    return false;
}

void tiering_note_dispatch(struct task *task)
{
    target_addr address = task_pc(task);
    const struct syscall_rule *rule = rule_of_next_syscall(task);
    if (agent_action_for(rule) == SYSCALL_STOP || task->syscall.phase != SYSCALL_OUTSIDE)
        return;
    /* Another thread may have had it covered since this one was caught. */
    const struct site *site = sites_find(task->space->sites, address);
    if (!(site && site->jump_start) && !cover_syscall(task, address))
        return;
    agent_publish_syscall(task, rule);
    task_set_pc(task, sites_find(task->space->sites, address)->body);
    task->syscall.take_stop = false;
}
