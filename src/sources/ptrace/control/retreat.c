#include "sources/ptrace/control/retreat.h"

#include "sources/ptrace/control/park.h"
#include "sources/ptrace/control/position.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/standby/standby_actions.h"
#include "sources/ptrace/standby/standby_calls.h"
#include "sources/ptrace/standby/standby_journal.h"
#include "symbols/address_space.h"

#include <errno.h>

static void park_space(struct space *space, struct engine *engine, const struct task *except)
{
    space->retreating = engine->retreat_wanted = true;
    vec_for_each (member, &space->tasks)
        if (*member != except)
            park_request(*member);
}

void retreat_begin(struct task *task, enum reach reach, const char *reason)
{
    struct space *space = task->space;
    struct engine *engine = task->engine;
    if (reach >= space->reach || task->state == TASK_EXITING)
        return;
    task_log(task, DEBUG_DECISIONS, "a retreat to %s: %s",
             reach == REACH_NOTHING ? "no changes" : "breakpoints", reason);
    if (reach == REACH_NOTHING && engine->config.probes)
        task_notice(task, "its functions and library calls are not traced from here on: %s",
                    reason);
    else if (space->agent || engine->config.probes || engine->config.mode == ENGINE_AGENT)
        task_notice_stops(task, "calls", reason);
    space->reach = engine->config.probes ? reach : REACH_NOTHING;
    if (!space->agent && !(space->sites && space->reach == REACH_NOTHING))
        return;
    park_space(space, engine, NULL);
}

void retreat_and_return(struct task *task)
{
    park_space(task->space, task->engine, NULL);
}

void retreat_for_guest(struct task *guest)
{
    struct space *space = guest->space;
    vec_for_each (member, &space->tasks)
        if ((*member)->vfork_child == guest->thread.tid)
            space->lent_by = (*member)->thread.tid;
    if (space->lent_by)
        retreat_and_return(guest);
    else
        retreat_begin(guest, REACH_NOTHING, "it shares memory with a child that cannot be traced");
}

void retreat_if_only_guests(struct space *space, const struct task *leaving)
{
    vec_for_each (member, &space->tasks)
        if (*member != leaving && !(*member)->process->is_guest)
            return;
    space->reach = REACH_NOTHING;
    if (space->tasks.count > 1 && !leaving->engine->detaching)
        park_space(space, leaving->engine, leaving);
}

static void unmap_first(struct task *task, const struct sites *sites, size_t count)
{
    /* The standby is mapped first, and goes when it has parted. */
    size_t first = sites->standby.image ? 1 : 0;
    count = excess(min_u64(count, sites->mappings.count), first);
    int64_t result = count ? standby_journal_unmap(task, sites->mappings.items + first, count) : 0;
    if (result < 0 && result != -ESRCH)
        task_notice(task, "its code is restored, but memory that xtrace mapped stays in it: %s",
                    remote_failure(result));
}

/* Pages are restored one by one, and the engine may die between two that share a jump. */
static void take_apart_split_jumps(struct task *task, struct sites *sites)
{
    const struct abi_cpu *cpu = task_cpu(task);
    map_for_each (entry, &sites->by_address) {
        const struct site *site = entry->value;
        target_addr boundary = align_up(site->address + 1, STANDBY_PAGE);
        uint8_t tail[JUMP_MAX_SIZE];
        size_t size = min_u64(excess(site->jump_end, boundary), sizeof tail);
        if (site->jump_start != site->address || !size ||
            code_pages_read(&sites->pages, task, boundary, tail, size) != size)
            continue;
        remote_write(task, site->address, cpu->breakpoint, cpu->breakpoint_size);
        remote_write(task, boundary, tail, size);
    }
}

/* If it fails, patches still lead to xtrace's memory, which must stay. */
static bool restore_code(struct task *task, struct sites *sites)
{
    take_apart_split_jumps(task, sites);
    bool restored = code_pages_restore(&sites->pages, task, 0, UINT64_MAX, NULL, NULL);
    task_log(task, DEBUG_PATCHES, "its code is %s", restored ? "restored" : "not restored");
    if (restored || !sites->standby.image)
        modules_lower_semaphores(task, sites);
    if (!restored && sites->standby.image) {
        task_notice(task, "the kernel refuses xtrace's writes, so it restores its code by itself, "
                          "and memory that xtrace mapped stays in it");
    } else if (!restored) {
        task_notice(task,
                    "its code cannot be restored, as the kernel refuses the writes; restart it");
        task->engine->harmed = true;
    }
    return restored;
}

static bool has_standby(struct task *child, const struct standby_link *link)
{
    uint64_t magic = 0;
    return link->image && remote_read(child, link->image, &magic, sizeof magic) &&
           magic == STANDBY_MAGIC;
}

static void leave_to_standby(struct task *child)
{
    child->space->reach = REACH_NOTHING;
    child->process->forced = (struct forced_actions){0};
    if (child->reported && child->engine->config.probes)
        task_notice(child, "its functions and library calls are not traced: "
                           "it denies access to its memory; run with sudo");
}

void retreat_if_out_of_reach(struct task *task)
{
    struct space *space = task->space;
    const struct standby_link *link = standby_of(task);
    if (!link || link->owner == space || has_standby(task, link))
        return;
    agent_link_destroy(space->agent);
    sites_destroy(space->sites);
    space->agent = NULL;
    space->sites = NULL;
    leave_to_standby(task);
}

static void clean_child(struct task *child, struct sites *sites, size_t mapping_count)
{
    uint8_t byte;
    if (sites->standby.image && !remote_read(child, task_pc(child), &byte, sizeof byte)) {
        /* It is still in the stub that it was born in, from which it heals itself. */
        child->registers_fetched = child->registers_changed = false;
        leave_to_standby(child);
        return;
    }
    if (!restore_code(child, sites)) {
        child->space->reach = REACH_NOTHING;
        child->process->forced = (struct forced_actions){0};
        return;
    }
    if (has_standby(child, &sites->standby))
        standby_begin_parting(child, &sites->standby, false);
    /* Later ones may be where the child still has memory of its own. */
    unmap_first(child, sites, mapping_count);
    standby_go_on_parting(child);
    child->process->forced.is_fronted = child->process->forced.fronting_is_checked = false;
}

void retreat_from_fork(struct task *child, const struct task *parent)
{
    struct space *inherited = child->space;
    struct sites *sites = inherited->sites;
    enum reach reach = inherited->reach;
    /* The parent's tables describe the child only until the parent runs again, so wait here. */
    bool must_clean = sites && stops_wait_for(child->engine, child->thread.tid, &child->stop);
    if (must_clean) {
        task_set_state(child, TASK_STOPPED);
        child->at_safe_point = true;
        standby_calls_on_stop(child);
        position_evict(child);
        agent_clear_block_register(child, inherited->agent);
    }
    task_enter_new_space(child, address_space_clone(inherited->symbols, child->thread.tid));
    child->space->reach = reach;
    child->space->room_in_vdso = inherited->room_in_vdso;
    if (!must_clean)
        return;

    clean_child(child, sites, parent->syscall.mappings_before);
    if (child->state == TASK_STOPPED) {
        /* Its first stop is still to be handled, so bring it to another. */
        task_flush_registers(child);
        task_set_state(child, TASK_RUNNING);
        child->restop = RESTOP_NONE;
        ptrace(PTRACE_INTERRUPT, child->thread.tid, NULL, NULL);
        ptrace(PTRACE_CONT, child->thread.tid, NULL, NULL);
    }
}

/*
 * Gives the parked threads their own registers, masks and actions back. Returns whether no thread
 * has any more use for xtrace's memory.
 */
static bool release_threads(struct space *space)
{
    bool all_left = true;
    vec_for_each (member, &space->tasks) {
        struct task *task = *member;
        if (task->state == TASK_PARKED) {
            agent_clear_block_register(task, space->agent);
            standby_threads_hold(task);
        }
        all_left &= agent_unequip(task);
        if (task->state == TASK_PARKED)
            hidden_reveal(task, FORCED_SIGNALS);
    }
    vec_for_each (member, &space->tasks)
        if (all_left && (*member)->state == TASK_PARKED && standby_of(*member))
            all_left = standby_actions_restore(*member) || (*member)->state == TASK_EXITING;
    vec_for_each (member, &space->tasks) {
        if ((*member)->state == TASK_PARKED) {
            task_flush_registers(*member);
            standby_threads_forget(*member);
        }
    }
    return all_left;
}

/* The engine forgets its work there, and the standby undoes it as if the engine had died. */
static void abandon_space(struct space *space)
{
    struct sites *sites = space->sites;
    space->sites = NULL;
    space->reach = REACH_NOTHING;
    vec_for_each (member, &space->tasks) {
        struct task *task = *member;
        agent_release_slot(task);
        task->standby =
            (struct task_standby){.stub = task->standby.stub, .after = task->standby.after};
        task->process->forced = (struct forced_actions){0};
    }
    agent_link_destroy(space->agent);
    space->agent = NULL;
    sites_destroy(sites);
}

void retreat_undo(struct space *space)
{
    struct sites *sites = space->sites;
    space->retreating = false;
    if (!sites)
        return;
    struct task *any = space->tasks.items[0];
    struct task *parked = NULL;
    rings_drain_all(any->engine);
    vec_for_each (member, &space->tasks) {
        if ((*member)->state == TASK_PARKED) {
            position_evict(*member);
            parked = *member;
        }
    }
    bool restored = restore_code(parked ? parked : any, sites);
    if (!restored && sites->standby.image) {
        abandon_space(space);
        return;
    }
    bool all_left = release_threads(space);
    if (restored && !all_left)
        task_notice(any, "its code is restored, but memory that xtrace mapped stays in it: "
                         "a thread would not stop, or its seccomp filter forbids the removal");
    all_left &= restored;
    if (!all_left)
        agent_abandon(any);

    vec_for_each (member, &space->tasks) {
        agent_release_slot(*member);
        standby_threads_sync(*member);
    }
    agent_link_destroy(space->agent);
    space->agent = NULL;
    space->sites = NULL;
    space->needs_scan = true;
    standby_begin_parting(parked ? parked : any, &sites->standby, !(all_left && parked));
    if (all_left && parked) {
        unmap_first(parked, sites, sites->mappings.count);
        address_space_forget_tracer_memory(space->symbols);
    }
    vec_for_each (member, &space->tasks)
        if ((*member)->state == TASK_PARKED)
            standby_go_on_parting(*member);
    sites_destroy(sites);
}

static bool all_parked(const struct space *space)
{
    vec_for_each (member, &space->tasks)
        if (park_is_awaited(*member))
            return false;
    return true;
}

void retreat_finish_all(struct engine *engine)
{
    engine->retreat_wanted = false;
    for (size_t i = 0; i < engine->spaces.count; i++) {
        struct space *space = engine->spaces.items[i];
        if (!space->retreating)
            continue;
        if (!all_parked(space)) {
            engine->retreat_wanted = true;
            continue;
        }
        retreat_undo(space);
        vec_for_each (member, &space->tasks) {
            /* It may be free to go now, which is decided at a stop. */
            task_restop_if(*member, (*member)->process->is_guest);
            unpark_task(*member);
        }
    }
}
