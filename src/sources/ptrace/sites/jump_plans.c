#include "sources/ptrace/sites/jump_plans.h"

#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"

/* How many instructions before a site its jump may start. */
enum {
    MAX_LEAD = 3
};

static bool must_come_first(const struct site *site)
{
    return site && (site->is_return || site->unwraps || site_is_function_entry(site));
}

/* Whether the detour's last instruction, but for any padding after it, goes on to the next. */
static bool falls_through(const struct detour *detour)
{
    size_t count = detour->count;
    while (count > 1 && detour->instructions[count - 1].is_padding)
        count--;
    return detour->instructions[count - 1].flow != FLOW_JUMP;
}

/* Past a function's end, or a jump inside it, may lie data or another function. */
static bool is_code(struct task *task, const struct detour *detour, const struct instruction *next)
{
    if (next->is_padding || sites_find(task->space->sites, next->address))
        return true;
    target_addr first = detour->instructions[0].address;
    const struct module *module = address_space_module_at(task->space->symbols, first);
    target_addr start;
    target_addr end;
    if (!module || !module_function_bounds(module, first, &start, &end))
        return falls_through(detour) && !detour->instructions[detour->count - 1].is_padding;
    return next->address + next->size <= end &&
           (falls_through(detour) ||
            function_code_branches_to(function_code_at(task, first), next->address));
}

static bool holds_instruction_at(const struct detour *detour, target_addr address)
{
    for (size_t i = 0; i < detour->count; i++)
        if (detour->instructions[i].address == address)
            return true;
    return false;
}

/* Whether `next` belongs to a function that starts under the detour, and may be moved into it. */
static bool is_in_next_function(struct task *task, const struct detour *detour,
                                const struct instruction *next)
{
    const struct sites *sites = task->space->sites;
    const struct site *site = sites_find(sites, next->address);
    const struct module *module = address_space_module_at(task->space->symbols, next->address);
    struct address_range function;
    return !(site && (site->is_return || site->unwraps)) && modules_at(sites, next->address) &&
           module &&
           module_function_bounds(module, next->address, &function.start, &function.end) &&
           next->address + next->size <= function.end &&
           function.start > detour->instructions[0].address &&
           (function.start == next->address || holds_instruction_at(detour, function.start));
}

static bool may_follow(struct task *task, const struct jump_plan *plan,
                       const struct instruction *next)
{
    const struct detour *detour = &plan->detour;
    /* A call returns to the real address, which must be free to take a jump of its own. */
    if (detour->instructions[detour->count - 1].flow == FLOW_CALL)
        return false;
    return (!must_come_first(sites_find(task->space->sites, next->address)) &&
            is_code(task, detour, next)) ||
           (plan->may_overlap && is_in_next_function(task, detour, next));
}

/* Takes the instructions from `start` to at least `end`, and all of any jump that they reach. */
static bool gather(struct task *task, target_addr start, target_addr end, struct jump_plan *plan)
{
    struct detour *detour = &plan->detour;
    detour->count = 0;
    detour->has_hooks = true;
    for (target_addr at = start; at < end || detour_is_bound_to_next(detour);
         at = detour_original_end(detour)) {
        struct instruction next;
        struct site *site = sites_find(task->space->sites, at);
        if (detour->count == DETOUR_MAX_INSTRUCTIONS || !sites_decode(task, at, &next) ||
            (at == start && next.landing_pad))
            return false;
        if (detour->count && !may_follow(task, plan, &next))
            return false;
        if (site) {
            end = max_u64(end, site->jump_end);
            sites_prepare_entry(task, site);
        }
        detour->instructions[detour->count++] = next;
    }
    return true;
}

static bool place(const struct abi_agent *agent, const struct jump_plan *plan,
                  struct placement *placement)
{
    const struct instruction *instructions = plan->detour.instructions;
    target_addr start = instructions[0].address;
    uint32_t boundaries = 0;
    for (size_t i = 1; i < plan->detour.count; i++)
        if (instructions[i].address < start + agent->jump_size + plan->form)
            boundaries |= 1U << (instructions[i].address - start);
    return agent->place_jump(start, plan->form, boundaries, placement);
}

static bool plan_form(struct task *task, target_addr start, target_addr wanted,
                      enum island_effort effort, struct jump_plan *plan)
{
    const struct abi_agent *agent = task->thread.abi->agent;
    size_t size = agent->jump_size + plan->form;
    if (!gather(task, start, max_u64(start + size, wanted + 1), plan) ||
        !holds_instruction_at(&plan->detour, wanted))
        return false;
    struct placement placement;
    if (!place(agent, plan, &placement))
        return false;
    plan->island_count = placement.mask != 0;
    return !placement.mask || (plan->islands[0] = arenas_find_island(task, &placement, effort));
}

bool jump_plan_from(struct task *task, target_addr start, target_addr wanted,
                    enum island_effort effort, struct jump_plan *plan)
{
    for (plan->form = 0; plan->form < task->thread.abi->agent->jump_forms; plan->form++)
        if (plan_form(task, start, wanted, effort, plan))
            return true;
    return false;
}

/* The starts of the instructions that fall through to `address`, nearest first. */
static size_t find_leads(struct task *task, target_addr address, target_addr *leads)
{
    const struct function_code *function = function_code_at(task, address);
    const struct instruction *lead = function_code_find(function, address);
    size_t count = 0;
    while (lead && lead > function->instructions.items && count < MAX_LEAD) {
        lead--;
        if (lead->flow == FLOW_CALL || lead->flow == FLOW_JUMP)
            break;
        const struct site *site = sites_find(task->space->sites, lead->address);
        leads[count++] = site && site->jump_start ? site->jump_start : lead->address;
    }
    return count;
}

/*
 * A jump that replaces just the instruction before a syscall needs no island, and leaves alone the
 * one after it, where signal handlers and new threads come back.
 */
static bool plan_before_syscall(struct task *task, target_addr address, struct jump_plan *plan)
{
    struct instruction instruction;
    if (!sites_decode(task, address, &instruction) || instruction.flow != FLOW_SYSCALL)
        return false;
    const struct function_code *function = function_code_at(task, address);
    const struct instruction *syscall = function_code_find(function, address);
    size_t jump_size = task->thread.abi->agent->jump_size;
    if (!syscall || syscall == function->instructions.items || syscall->size >= jump_size ||
        function_code_branches_to(function, address))
        return false;
    const struct instruction *lead = syscall - 1;
    const struct site *site = sites_find(task->space->sites, lead->address);
    return lead->size >= jump_size && lead->flow == FLOW_NEXT &&
           !(site && site->jump_start && site->jump_start != site->address) &&
           jump_plan_from(task, lead->address, address, ISLAND_IF_MAPPED, plan);
}

bool jump_plan_any(struct task *task, target_addr address, struct jump_plan *plan)
{
    const struct site *site = sites_find(task->space->sites, address);
    bool may_lead = !must_come_first(site) && !(site && site->jump_start);
    if ((may_lead && plan_before_syscall(task, address, plan)) ||
        jump_plan_from(task, address, address, ISLAND_IF_MAPPED, plan))
        return true;
    target_addr leads[MAX_LEAD];
    size_t count = may_lead ? find_leads(task, address, leads) : 0;
    /* A branch into a longer jump would stop, which is worse than mapping an arena. */
    const struct function_code *function = count ? function_code_at(task, address) : NULL;
    for (size_t i = 0;
         i < count && !function_code_branches_to(function, i ? leads[i - 1] : address); i++)
        if (jump_plan_from(task, leads[i], address, ISLAND_IF_MAPPED, plan))
            return true;
    if (jump_plan_from(task, address, address, ISLAND_ANY_GAP, plan))
        return true;
    for (size_t i = 0; i < count; i++)
        if (jump_plan_from(task, leads[i], address, ISLAND_ANY_GAP, plan))
            return true;
    return jump_plan_from(task, address, address, ISLAND_LAST_RESORT, plan);
}

/* Data does not do this by chance. It may be all that shows a computed goto's label to be code. */
static bool calls_known_function(struct task *task, const struct instruction *call)
{
    return call->flow == FLOW_CALL && call->target &&
           function_code_bounds(task, call->target).start == call->target;
}

target_addr jump_plan_obstacle(struct task *task, target_addr address, struct jump_plan *plan)
{
    plan->may_overlap = false;
    target_addr end = address + task->thread.abi->agent->jump_size;
    if (gather(task, address, end, plan) || !plan->detour.count)
        return 0;
    target_addr obstacle = detour_original_end(&plan->detour);
    struct instruction next;
    bool is_instruction =
        sites_find(task->space->sites, obstacle) ||
        (sites_decode(task, obstacle, &next) &&
         (is_in_next_function(task, &plan->detour, &next) || is_code(task, &plan->detour, &next) ||
          calls_known_function(task, &next)));
    return obstacle < end && is_instruction ? obstacle : 0;
}

/* The same again for each island so far, but with a breakpoint as byte `at` of the jump. */
static bool double_islands(struct task *task, struct jump_plan *plan, struct placement placement,
                           size_t at)
{
    size_t count = plan->island_count;
    for (size_t i = 0; i < count; i++) {
        placement.mask = UINT32_MAX;
        placement.value = (uint32_t)(plan->islands[i] - placement.origin);
        task->thread.abi->agent->fix_jump_byte(&placement, plan->form, at,
                                               task_cpu(task)->breakpoint[0]);
        target_addr island = arenas_find_island(task, &placement, ISLAND_ALONE);
        if (!island || plan->island_count == COUNT_OF(plan->islands))
            return false;
        plan->islands[plan->island_count++] = island;
    }
    return true;
}

static bool plan_leaning_form(struct task *task, struct jump_plan *plan, const uint8_t *bytes)
{
    const struct abi_agent *agent = task->thread.abi->agent;
    target_addr start = plan->detour.instructions[0].address;
    size_t own = detour_original_end(&plan->detour) - start;
    size_t size = agent->jump_size + plan->form;
    struct placement placement;
    if (plan->form >= own || !place(agent, plan, &placement))
        return false;
    for (size_t at = own; at < size; at++)
        agent->fix_jump_byte(&placement, plan->form, at, bytes[at]);
    plan->island_count = 1;
    bool has_islands = (plan->islands[0] = arenas_find_island(task, &placement, ISLAND_ALONE));
    for (size_t at = own; has_islands && at < size; at++) {
        const struct site *site = sites_find(task->space->sites, start + at);
        if (site && site->jump_start == site->address)
            has_islands = bytes[at] != task_cpu(task)->breakpoint[0] &&
                          double_islands(task, plan, placement, at);
    }
    return has_islands;
}

bool jump_plan_leaning(struct task *task, struct jump_plan *plan)
{
    target_addr start = plan->detour.instructions[0].address;
    uint8_t bytes[JUMP_MAX_SIZE];
    staging_commit(task);
    /* Only a page is sure to be restored all at once. */
    if (task->space->sites->staging.has_skipped_jumps ||
        start % CODE_PAGE + sizeof bytes > CODE_PAGE ||
        !remote_read(task, start, bytes, sizeof bytes))
        return false;
    for (plan->form = 0; plan->form < task->thread.abi->agent->jump_forms; plan->form++)
        if (plan_leaning_form(task, plan, bytes))
            return true;
    return false;
}
