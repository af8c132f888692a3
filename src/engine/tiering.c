#include "engine/tiering.h"

#include "engine/agent_link.h"
#include "engine/agent_slots.h"
#include "engine/remote_syscall.h"
#include "engine/resume.h"
#include "engine/retreat.h"
#include "engine/task.h"
#include "engine/thread_table.h"
#include "probe/jumps.h"
#include "probe/modules.h"
#include "probe/returns.h"
#include "probe/sites.h"

/*
 * Bringing in the agent costs about as much as 50 stops, and each jump after that about as much as
 * 2, or 6 with several threads. A site inside a jump may be hit now and then by a signal's return.
 */
enum {
    HITS_FOR_AGENT = 64,
    TRAPS_FOR_AGENT = 256,
    HITS_FOR_JUMP = 2,
    SYSCALL_HITS_FOR_JUMP = 8,
    HITS_INSIDE_JUMP = 16,
    MAX_DOUBLINGS = 20,
    SYSCALL_ADDRESS_LIMIT = 4096,
};

/* It was attached while waiting in vfork: its child shares the code, and is not traced. */
static bool has_untraced_child(struct task *task)
{
    if (task->seen || task->state != TASK_RUNNING)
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
        (!space->sites && is_shared_with_strangers(space)))
        return false;
    if (!forced_learn_actions(task, &problem)) {
        retreat_begin(task, REACH_NOTHING, problem);
        return false;
    }
    if (!space->sites) {
        space->sites = NEW(struct sites);
        space->needs_scan = true;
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

void tiering_prepare(struct task *task)
{
    struct space *space = task->space;
    task->restop_requested = false;
    if (task->awaiting_exec)
        return;
    if (space->needs_scan && (space->sites || task->engine->config.probes))
        open_sites(task);
    if (space->agent && !task->slot && !space->retreating)
        agent_equip(task);
    else if (task->slot && task->registers_fetched)
        thread_table_update(task);
}

void tiering_arm_parked(struct space *space)
{
    struct task *parked = NULL;
    vec_for_each (member, &space->tasks) {
        struct task *task = *member;
        if (task->state == TASK_PARKED && !(parked && !parked->syscall.interruption))
            parked = task;
    }
    if (parked)
        tiering_prepare(parked);
}

/* No thread may reach a hook without a slot. One that will stop first gets it then. */
static bool all_equipped(struct space *space)
{
    bool ready = true;
    vec_for_each (member, &space->tasks) {
        struct task *task = *member;
        if (task->slot || task->state == TASK_EXITING || task->syscall.phase == SYSCALL_INSIDE ||
            !task->seen)
            continue;
        ready = false;
        if (!task->restop_requested && !task->held_until) {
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
    if (space->reach != REACH_AGENT || task->park_wanted || !open_sites(task) ||
        (!space->agent && !agent_install(task)) || (!task->slot && !agent_equip(task)) ||
        !all_equipped(space))
        return false;
    if (space->sites->sync_registered || sites_synchronize(task))
        return true;
    retreat_begin(task, REACH_TRAPS, "membarrier is not available in it");
    return false;
}

static uint32_t threshold(const struct task *task, uint32_t with_agent, unsigned attempts)
{
    uint32_t hits = task->engine->config.mode == ENGINE_AGENT ? 1
                    : task->space->agent                      ? with_agent
                                                              : HITS_FOR_AGENT;
    return hits << min_u64(attempts, MAX_DOUBLINGS);
}

/*
 * Two hot sites that cannot both be jumps take turns, each time for twice as long, so that the
 * stops come to at most twice the fewest possible.
 */
void tiering_note_trap(struct task *task, struct site *site)
{
    struct space *space = task->space;
    /* It became a jump after the thread hit it. */
    if (space->reach != REACH_AGENT || site->jump_start == site->address)
        return;
    bool is_inside = site->jump_start;
    uint32_t needed = is_inside
                          ? (uint32_t)HITS_INSIDE_JUMP << min_u64(site->attempts, MAX_DOUBLINGS)
                          : threshold(task, HITS_FOR_JUMP, site->attempts);
    bool space_is_hot = !space->agent && ++space->sites->trap_count >= TRAPS_FOR_AGENT;
    if ((++site->hits < needed && !space_is_hot) || !can_write_jumps(task))
        return;
    site->hits = 0;
    site->attempts = (uint8_t)min_u64(site->attempts + 1U, MAX_DOUBLINGS);
    if (is_inside && !site->branches_moved) {
        site->branches_moved = true;
        if (jumps_move_branches(task, site->address))
            return;
    }
    jumps_cover(task, site->address);
}

void tiering_note_new_return(struct task *task, struct site *site)
{
    /* A jump that is there already has no return hook. */
    if (site->jump_start == site->address &&
        !(can_write_jumps(task) && jumps_cover(task, site->address)))
        jumps_dissolve(task, site->address);
    else if (!site->jump_start && task->space->agent && task->space->tasks.count == 1 &&
             can_write_jumps(task))
        jumps_cover(task, site->address);
}

static bool is_worth_a_jump(const struct syscall_rule *rule)
{
    return agent_action_for(rule) != SYSCALL_STOP;
}

struct syscall_heat {
    uint32_t hits;
    unsigned attempts;
};

/* Whoever asked for the agent by name should know, once it matters. */
static void note_syscall_without_gate(struct task *task)
{
    enum {
        STOPS_FOR_NOTICE = 256
    };
    if (task->engine->config.mode == ENGINE_AGENT && task->syscall.rule->callee &&
        ++task->space->syscall_stops == STOPS_FOR_NOTICE)
        task_notice(task, "syscalls are traced with stops, which is slower: the agent would miss "
                          "some, as this architecture has no syscall user dispatch");
}

void tiering_note_syscall(struct task *task)
{
    struct space *space = task->space;
    const struct syscall_state *syscall = &task->syscall;
    if (task->thread.abi->agent && !agent_makes_syscalls(task->thread.abi->agent)) {
        note_syscall_without_gate(task);
        return;
    }
    if (space->reach != REACH_AGENT || !task->at_safe_point ||
        syscall->rule->abi != task->thread.abi || !is_worth_a_jump(syscall->rule) ||
        (space->agent && !space->agent->dispatches))
        return;
    agent_publish_syscall(task, syscall->rule);
    target_addr address = syscall->after - task_cpu(task)->syscall_size;
    const struct site *site = space->sites ? sites_find(space->sites, address) : NULL;
    if (site && site->jump_start)
        return;

    if (space->syscall_hits.count == SYSCALL_ADDRESS_LIMIT)
        map_deinit_and_free(&space->syscall_hits);
    struct syscall_heat *heat = map_get(&space->syscall_hits, address);
    if (!heat)
        map_put(&space->syscall_hits, address, heat = NEW(struct syscall_heat));
    if (++heat->hits < threshold(task, SYSCALL_HITS_FOR_JUMP, heat->attempts) ||
        !can_write_jumps(task) || !agent_dispatches(space->agent))
        return;
    *heat = (struct syscall_heat){.attempts = heat->attempts + 1};
    const struct armed_module *module = modules_at(space->sites, address);
    struct instruction instruction;
    if (module && module->takes_syscall_sites && sites_decode(task, address, &instruction) &&
        instruction.flow == FLOW_SYSCALL && jumps_cover(task, address)) {
        agent_publish_syscall(task, syscall->rule);
        sites_bypass_breakpoint(task);
    }
}
