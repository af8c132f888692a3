#include "probe/jumps.h"

#include "engine/task.h"
#include "probe/detours.h"
#include "probe/sites.h"
#include "symbols/address_space.h"

/* How many instructions before a site its jump may start. */
enum {
    MAX_LEAD = 3
};

struct jump_plan {
    struct detour detour;
    unsigned form;
    target_addr island; /* 0 if the jump can lead anywhere */
};

static bool must_come_first(const struct site *site)
{
    return site && (site->is_return || site_is_function_entry(site));
}

/* What follows a jump may be data, unless it is padding or still inside the function. */
static bool is_code(struct task *task, const struct detour *detour, const struct instruction *next)
{
    if (detour->instructions[detour->count - 1].flow != FLOW_JUMP &&
        !detour->instructions[detour->count - 1].is_padding)
        return true;
    target_addr first = detour->instructions[0].address;
    const struct module *module = address_space_module_at(task->space->symbols, first);
    target_addr start;
    target_addr end;
    return next->is_padding || sites_find(task->space->sites, next->address) ||
           (module && module_function_bounds(module, first, &start, &end) &&
            next->address + next->size <= end);
}

/* Takes the instructions from `start` to at least `end`, and all of any jump that they reach. */
static bool gather(struct task *task, target_addr start, target_addr end, struct detour *detour)
{
    *detour = (struct detour){.has_hooks = true};
    for (target_addr at = start; at < end || detour_is_bound_to_next(detour);
         at = detour_original_end(detour)) {
        struct instruction next;
        struct site *site = sites_find(task->space->sites, at);
        if (detour->count == DETOUR_MAX_INSTRUCTIONS || !sites_decode(task, at, &next) ||
            (at == start && next.landing_pad))
            return false;
        /* A call returns to the real address, which must be free to take a jump of its own. */
        if (detour->count && (detour->instructions[detour->count - 1].flow == FLOW_CALL ||
                              must_come_first(site) || !is_code(task, detour, &next)))
            return false;
        if (site) {
            end = max_u64(end, site->jump_end);
            sites_prepare_entry(task, site);
        }
        detour->instructions[detour->count++] = next;
    }
    return true;
}

static bool plan_form(struct task *task, target_addr start, target_addr wanted, bool last_resort,
                      struct jump_plan *plan)
{
    const struct abi_agent *agent = task->thread.abi->agent;
    size_t size = agent->jump_size + plan->form;
    if (!gather(task, start, max_u64(start + size, wanted + 1), &plan->detour))
        return false;
    uint32_t boundaries = 0;
    for (size_t i = 1; i < plan->detour.count; i++)
        if (plan->detour.instructions[i].address < start + size)
            boundaries |= 1U << (plan->detour.instructions[i].address - start);

    struct placement placement;
    if (!agent->place_jump(start, plan->form, boundaries, &placement))
        return false;
    plan->island = placement.mask ? arenas_reserve_island(task, &placement, last_resort) : 0;
    return plan->island || !placement.mask;
}

static bool plan_from(struct task *task, target_addr start, target_addr wanted, bool last_resort,
                      struct jump_plan *plan)
{
    for (plan->form = 0; plan->form < task->thread.abi->agent->jump_forms; plan->form++)
        if (plan_form(task, start, wanted, last_resort, plan))
            return true;
    return false;
}

/* The starts of the instructions that fall through to `address`, nearest first. */
static size_t find_leads(struct task *task, target_addr address, target_addr *leads)
{
    instruction_list function = {0};
    sites_decode_function(task, address, &function);
    size_t at = 0;
    while (at < function.count && function.items[at].address != address)
        at++;
    size_t count = 0;
    while (at < function.count && at > 0 && count < MAX_LEAD) {
        const struct instruction *lead = &function.items[--at];
        if (lead->flow == FLOW_CALL || lead->flow == FLOW_JUMP)
            break;
        const struct site *site = sites_find(task->space->sites, lead->address);
        leads[count++] = site && site->jump_start ? site->jump_start : lead->address;
    }
    vec_deinit(&function);
    return count;
}

static bool plan_jump(struct task *task, target_addr address, struct jump_plan *plan)
{
    if (plan_from(task, address, address, false, plan))
        return true;
    const struct site *site = sites_find(task->space->sites, address);
    target_addr leads[MAX_LEAD];
    bool may_lead = !must_come_first(site) && !(site && site->jump_start);
    size_t count = may_lead ? find_leads(task, address, leads) : 0;
    for (size_t i = 0; i < count; i++)
        if (plan_from(task, leads[i], address, false, plan))
            return true;
    return plan_from(task, address, address, true, plan);
}

static bool install_island(struct task *task, const struct jump_plan *plan)
{
    struct code_writer code;
    code_start(&code, plan->island);
    code.state.original = plan->detour.instructions[0].address;
    return task_cpu(task)->write_jump(&code, plan->detour.start) && arenas_install(task, &code);
}

void jumps_dissolve(struct task *task, target_addr address)
{
    struct sites *sites = task->space->sites;
    const struct site *member = sites_find(sites, address);
    if (!member || !member->jump_start)
        return;
    const struct abi_cpu *cpu = task_cpu(task);
    target_addr start = member->jump_start;
    target_addr end = member->jump_end;
    code_pages_write(&sites->pages, task, start, cpu->breakpoint, cpu->breakpoint_size);
    for (target_addr at = start; at < end; at++) {
        struct site *site = sites_find(sites, at);
        if (site)
            site->jump_start = site->jump_end = site->arrival = site->body = 0;
    }
}

/*
 * First every boundary gets a breakpoint, so that no thread can run any of the old bytes. Then the
 * bytes between them change, and last the first byte. Processors may have fetched ahead, so each
 * step is made visible before the next.
 */
static bool write_jump(struct task *task, const struct jump_plan *plan)
{
    const struct detour *detour = &plan->detour;
    const struct abi_agent *agent = task->thread.abi->agent;
    struct sites *sites = task->space->sites;
    target_addr start = detour->instructions[0].address;
    for (size_t i = 0; i < detour->count; i++) {
        jumps_dissolve(task, detour->instructions[i].address);
        if (!sites_add(task, detour->instructions[i].address))
            return false;
    }

    uint8_t bytes[JUMP_MAX_SIZE];
    size_t first = task_cpu(task)->breakpoint_size;
    agent->encode_jump(start, plan->form, plan->island ? plan->island : detour->start, bytes);
    size_t rest = agent->jump_size + plan->form - first;
    if ((rest && (!sites_synchronize(task) ||
                  !code_pages_write(&sites->pages, task, start + first, bytes + first, rest))) ||
        !sites_synchronize(task) || !code_pages_write(&sites->pages, task, start, bytes, first))
        return false;

    for (size_t i = 0; i < detour->count; i++) {
        struct site *site = sites_find(sites, detour->instructions[i].address);
        site->jump_start = start;
        site->jump_end = detour_original_end(detour);
        site->arrival = detour->arrival[i];
        site->body = detour->body[i];
    }
    return true;
}

static bool cover(struct task *task, target_addr address)
{
    struct jump_plan plan;
    return plan_jump(task, address, &plan) && detour_install(task, &plan.detour) &&
           (!plan.island || install_island(task, &plan)) && write_jump(task, &plan);
}

bool jumps_move_branches(struct task *task, target_addr target)
{
    struct sites *sites = task->space->sites;
    instruction_list function = {0};
    sites_decode_function(task, target, &function);
    bool moved = false;
    vec_for_each (branch, &function) {
        if (branch->target != target || branch->flow == FLOW_CALL)
            continue;
        const struct site *to = sites_find(sites, target);
        struct site *from = sites_find(sites, branch->address);
        if (from && from->jump_start == to->jump_start)
            continue;
        /* One that is in a detour already needs that detour written again. */
        if (cover(task, from && from->jump_start ? from->jump_start : branch->address))
            moved = true;
        else if (from && !from->jump_start)
            from->body = 0;
    }
    vec_deinit(&function);
    return moved;
}

bool jumps_cover(struct task *task, target_addr address)
{
    if (!cover(task, address))
        return false;
    /* Loops back to a function's entry still lead to its old body, which ends inside the jump. */
    if (sites_find(task->space->sites, address)->loop_limit)
        jumps_move_branches(task, address);
    return true;
}
