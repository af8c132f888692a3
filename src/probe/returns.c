#include "probe/returns.h"

#include "engine/agent_link.h"
#include "engine/task.h"
#include "engine/tiering.h"
#include "probe/modules.h"
#include "probe/sites.h"

/* The values in sites.returns. */
static char watched, unwatched;

/* Generated code makes new return addresses without end. */
enum {
    UNWATCHED_LIMIT = 1 << 18
};

/* A function entered by some trick has anything at all where its return address should be. */
static bool follows_call(struct task *task, target_addr address)
{
    enum {
        LONGEST_USUAL_CALL = 8
    };
    struct instruction call;
    for (size_t size = LONGEST_USUAL_CALL; size > 0; size--)
        if (sites_decode(task, address - size, &call) && call.flow == FLOW_CALL &&
            call.size == size)
            return true;
    return false;
}

/* After a call that never returns comes the next function, whose pad would stay a breakpoint. */
static bool is_next_function(struct task *task, target_addr address)
{
    struct instruction next;
    return task_cpu(task)->has_landing_pads && sites_decode(task, address, &next) &&
           next.landing_pad == PAD_FOR_CALLS;
}

static bool arm_return(struct task *task, target_addr address)
{
    const struct armed_module *module = modules_at(task->space->sites, address);
    /* A signal handler may return into the vDSO. */
    if (module && module->takes_syscall_sites &&
        (!follows_call(task, address) || is_next_function(task, address)))
        return true;
    if (!module || !module->takes_sites) {
        task_notice(task, "calls made by generated or writable code are counted but not timed");
        return false;
    }
    struct site *site = sites_add(task, address);
    if (!site)
        return false;
    site->is_return = true;
    tiering_note_new_return(task, site);
    return true;
}

bool returns_watch(struct task *task, target_addr address)
{
    struct map *returns = &task->space->sites->returns;
    char *state = map_get(returns, address);
    if (!state) {
        state = arm_return(task, address) ? &watched : &unwatched;
        if (state == &watched || returns->count < UNWATCHED_LIMIT)
            map_put(returns, address, state);
    }
    agent_publish_return(task, address, state == &watched);
    return state == &watched;
}

void returns_forget(struct task *task, struct address_range range)
{
    struct map *returns = &task->space->sites->returns;
    VEC(target_addr) doomed = {0};
    map_for_each (entry, returns)
        if (entry->key >= range.start && entry->key < range.end)
            vec_push(&doomed, entry->key);
    vec_for_each (address, &doomed) {
        map_remove(returns, *address);
        agent_withdraw_return(task, *address);
    }
    vec_deinit(&doomed);
    agent_withdraw_walk_steps(task, range);
}
