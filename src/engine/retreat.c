#include "engine/retreat.h"

#include "engine/agent_link.h"
#include "engine/agent_slots.h"
#include "engine/park.h"
#include "engine/position.h"
#include "engine/remote_syscall.h"
#include "probe/modules.h"
#include "probe/sites.h"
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
    if (reach == REACH_NOTHING && engine->config.probes)
        task_notice(task, "its functions and library calls are not traced from here on: %s",
                    reason);
    else if (space->agent || engine->config.probes || engine->config.mode == ENGINE_AGENT)
        task_notice(task, "calls are traced with stops, which is slower: %s", reason);
    space->reach = engine->config.probes ? reach : REACH_NOTHING;
    if (!space->agent && !(space->sites && space->reach == REACH_NOTHING))
        return;
    park_space(space, engine, NULL);
}

void retreat_and_return(struct task *task)
{
    park_space(task->space, task->engine, NULL);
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
    for (size_t i = 0; i < count && i < sites->mappings.count; i++) {
        const struct address_range *mapping = &sites->mappings.items[i];
        int64_t result =
            REMOTE_SYSCALL(task, "munmap", mapping->start, mapping->end - mapping->start);
        if (result < 0 && result != -ESRCH)
            task_notice(task, "its code is restored, but memory that xtrace mapped stays in it: %s",
                        remote_failure(result));
    }
}

static void restore_code(struct task *task, const struct sites *sites)
{
    code_pages_restore(&sites->pages, task, 0, UINT64_MAX, NULL, NULL);
    modules_lower_semaphores(task, sites);
}

void retreat_from_fork(struct task *child, const struct task *parent)
{
    struct space *inherited = child->space;
    const struct sites *sites = inherited->sites;
    enum reach reach = inherited->reach;
    /* The parent's tables describe the child only until the parent runs again, so wait here. */
    struct stop stop;
    bool must_clean = sites && stops_wait_for(child->engine, child->thread.tid, &stop);
    if (must_clean) {
        child->state = TASK_STOPPED;
        position_evict(child);
        agent_clear_block_register(child, inherited->agent);
    }
    task_enter_new_space(child, address_space_clone(inherited->symbols, child->thread.tid));
    child->space->reach = reach;
    if (!must_clean)
        return;

    restore_code(child, sites);
    /* Later ones may be where the child still has memory of its own. */
    unmap_first(child, sites, parent->syscall.mappings_before);
    if (child->state == TASK_STOPPED) {
        /* Its first stop is still to be handled, so bring it to another. */
        task_flush_registers(child);
        child->state = TASK_RUNNING;
        child->restop = false;
        ptrace(PTRACE_INTERRUPT, child->thread.tid, NULL, NULL);
        ptrace(PTRACE_CONT, child->thread.tid, NULL, NULL);
    }
}

void retreat_undo(struct space *space)
{
    struct sites *sites = space->sites;
    space->retreating = false;
    if (!sites)
        return;
    struct task *any = space->tasks.items[0];
    struct task *parked = NULL;
    bool all_left = true;
    rings_drain_all(any->engine);
    vec_for_each (member, &space->tasks) {
        struct task *task = *member;
        if (task->state == TASK_PARKED) {
            position_evict(task);
            forced_note_mask(task);
            parked = task;
        }
        all_left &= agent_unequip(task);
    }
    restore_code(parked ? parked : any, sites);
    if (!all_left) {
        agent_abandon(any);
        task_notice(any, "its code is restored, but memory that xtrace mapped stays in it: "
                         "a thread would not stop, or its seccomp filter forbids the removal");
    }

    vec_for_each (member, &space->tasks)
        agent_release_slot(*member);
    agent_link_destroy(space->agent);
    space->agent = NULL;
    if (all_left && parked) {
        unmap_first(parked, sites, sites->mappings.count);
        address_space_forget_tracer_memory(space->symbols);
    }
    sites_destroy(sites);
    space->sites = NULL;
    space->needs_scan = true;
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
            (*member)->restop |= (*member)->process->is_guest;
            unpark_task(*member);
        }
    }
}
