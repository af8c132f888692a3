#include "sources/ptrace/sites/returns.h"

#include "sources/ptrace/link/address_tables.h"
#include "sources/ptrace/sites/jumps.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"
#include "sources/ptrace/tiering.h"
#include "symbols/address_space.h"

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

/* After a call that never returns comes padding, data or the next function. */
static bool is_past_function(struct task *task, target_addr address)
{
    const struct module *module = address_space_module_at(task->space->symbols, address - 1);
    target_addr start;
    target_addr end;
    if (module && module_function_bounds(module, address - 1, &start, &end) && address >= end)
        return true;
    struct instruction next;
    return task_cpu(task)->has_landing_pads && sites_decode(task, address, &next) &&
           next.landing_pad == PAD_FOR_CALLS;
}

bool returns_add_site(struct task *task, target_addr address)
{
    struct site *site = sites_add(task, address);
    if (!site)
        return false;
    /* A jump that starts there already has no return hook. */
    if (site->jump_start == address && !site->is_return)
        jumps_dissolve(task, address);
    site->is_return = true;
    map_put(&task->space->sites->returns, address, &watched);
    agent_publish_return(task, address, true);
    return true;
}

static bool arm_return(struct task *task, target_addr address)
{
    const struct armed_module *module = modules_at(task->space->sites, address - 1);
    /* A signal handler may return into the vDSO. */
    if (module && module->takes_syscall_sites &&
        (!follows_call(task, address) || is_past_function(task, address)))
        return true;
    if (!module || !module->takes_sites) {
        task_notice(task, "calls made by generated or writable code are counted but not timed");
        return false;
    }
    if (!returns_add_site(task, address))
        return false;
    tiering_note_new_return(task, sites_find(task->space->sites, address));
    return true;
}

static bool has_timed_call(const struct site *site, enum probe_form form)
{
    for (size_t i = 0; site && i < site->points.count; i++)
        if (site->points.items[i]->form == form && !site->points.items[i]->callee->is_entry_only)
            return true;
    return false;
}

static bool calls_traced_function(struct task *task, const struct instruction *call)
{
    const struct sites *sites = task->space->sites;
    const struct site *own = sites_find(sites, call->address);
    if (!call->target)
        return has_timed_call(own, PROBE_AT_CALL) && !wrapping_allows(task, own);
    const struct site *site = sites_find(sites, call->target);
    /* A PLT stub may begin with a landing pad. */
    if (!site && modules_at(sites, call->target))
        site = sites_find(sites, call->target + sites_instruction_size(task, call->target));
    return site && has_timed_call(site, PROBE_AT_ENTRY) && !site->is_wrapped;
}

void returns_survey(struct task *task, target_addr address)
{
    struct sites *sites = task->space->sites;
    target_addr start = function_code_bounds(task, address).start;
    if (!start || map_get(&sites->surveyed, start))
        return;
    map_put(&sites->surveyed, start, sites);
    const struct function_code *function = function_code_at(task, address);
    VEC(target_addr) returns = {0};
    vec_for_each (call, &function->instructions)
        if (call->flow == FLOW_CALL && calls_traced_function(task, call))
            vec_push(&returns, call->address + call->size);
    target_addr end = function->range.end;
    vec_for_each (site, &returns)
        if (*site < end && jumps_would_be_harmless(task, *site) && returns_add_site(task, *site))
            jumps_cover(task, *site);
    vec_deinit(&returns);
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
