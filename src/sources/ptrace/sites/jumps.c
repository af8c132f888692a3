#include "sources/ptrace/sites/jumps.h"

#include "sources/ptrace/sites/detours.h"
#include "sources/ptrace/sites/history.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"

/* How many instructions before a site its jump may start. */
enum {
    MAX_LEAD = 3
};

struct jump_plan {
    struct detour detour;
    unsigned form;
    target_addr island; /* 0 if the jump can lead anywhere */
    bool may_overlap;   /* the start of the next function */
};

static bool must_come_first(const struct site *site)
{
    return site && (site->is_return || site->unwraps || site_is_function_entry(site));
}

/* Past a function's end or a jump may lie data or another function, unless it is padding. */
static bool is_code(struct task *task, const struct detour *detour, const struct instruction *next)
{
    if (next->is_padding || sites_find(task->space->sites, next->address))
        return true;
    target_addr first = detour->instructions[0].address;
    const struct module *module = address_space_module_at(task->space->symbols, first);
    target_addr start;
    target_addr end;
    if (module && module_function_bounds(module, first, &start, &end))
        return next->address + next->size <= end;
    const struct instruction *last = &detour->instructions[detour->count - 1];
    return last->flow != FLOW_JUMP && !last->is_padding;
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

static bool plan_form(struct task *task, target_addr start, target_addr wanted,
                      enum island_effort effort, struct jump_plan *plan)
{
    const struct abi_agent *agent = task->thread.abi->agent;
    size_t size = agent->jump_size + plan->form;
    if (!gather(task, start, max_u64(start + size, wanted + 1), plan) ||
        !holds_instruction_at(&plan->detour, wanted))
        return false;
    uint32_t boundaries = 0;
    for (size_t i = 1; i < plan->detour.count; i++)
        if (plan->detour.instructions[i].address < start + size)
            boundaries |= 1U << (plan->detour.instructions[i].address - start);

    struct placement placement;
    if (!agent->place_jump(start, plan->form, boundaries, &placement))
        return false;
    plan->island = placement.mask ? arenas_find_island(task, &placement, effort) : 0;
    return plan->island || !placement.mask;
}

static bool plan_from(struct task *task, target_addr start, target_addr wanted,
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
           plan_from(task, lead->address, address, ISLAND_IF_MAPPED, plan);
}

static bool plan_jump(struct task *task, target_addr address, struct jump_plan *plan)
{
    const struct site *site = sites_find(task->space->sites, address);
    bool may_lead = !must_come_first(site) && !(site && site->jump_start);
    if ((may_lead && plan_before_syscall(task, address, plan)) ||
        plan_from(task, address, address, ISLAND_IF_MAPPED, plan))
        return true;
    target_addr leads[MAX_LEAD];
    size_t count = may_lead ? find_leads(task, address, leads) : 0;
    /* A branch into a longer jump would stop, which is worse than mapping an arena. */
    const struct function_code *function = count ? function_code_at(task, address) : NULL;
    for (size_t i = 0;
         i < count && !function_code_branches_to(function, i ? leads[i - 1] : address); i++)
        if (plan_from(task, leads[i], address, ISLAND_IF_MAPPED, plan))
            return true;
    if (plan_from(task, address, address, ISLAND_ANY_GAP, plan))
        return true;
    for (size_t i = 0; i < count; i++)
        if (plan_from(task, leads[i], address, ISLAND_ANY_GAP, plan))
            return true;
    return plan_from(task, address, address, ISLAND_LAST_RESORT, plan);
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
    /* The jump itself may be waiting for a later phase. */
    if (!write_batch_is_empty(&sites->staging.phases[PHASE_JUMP_HEADS]))
        staging_commit(task);
    staging_add_code(task, PHASE_BREAKPOINTS, start, cpu->breakpoint, cpu->breakpoint_size);
    for (target_addr at = start; at < end; at++) {
        struct site *site = sites_find(sites, at);
        if (!site)
            continue;
        site->jump_start = site->jump_end = site->arrival = site->body = 0;
        site->is_wrapped = false;
    }
}

static bool stage_jump(struct task *task, const struct jump_plan *plan)
{
    enum {
        PAGE = 4096
    };
    const struct abi_agent *agent = task->thread.abi->agent;
    target_addr start = plan->detour.instructions[0].address;
    size_t size = agent->jump_size + plan->form;
    uint8_t bytes[JUMP_MAX_SIZE];
    agent->encode_jump(start, plan->form, plan->island ? plan->island : plan->detour.start, bytes);
    /* A write to one page is made whole or not at all, even if xtrace is killed. */
    if (staging_has_space_to_itself(task) && start % PAGE + size <= PAGE)
        return staging_add_code(task, PHASE_BREAKPOINTS, start, bytes, size);
    size_t head = task_cpu(task)->breakpoint_size;
    return staging_add_code(task, PHASE_JUMP_TAILS, start + head, bytes + head, size - head) &&
           staging_add_code(task, PHASE_JUMP_HEADS, start, bytes, head);
}

static bool carry_out(struct task *task, struct jump_plan *plan)
{
    struct detour *detour = &plan->detour;
    if (!detour_install(task, detour) ||
        (plan->island && !arenas_install_island(task, plan->island, detour->start)))
        return false;
    for (size_t i = 0; i < detour->count; i++) {
        jumps_dissolve(task, detour->instructions[i].address);
        if (!sites_add(task, detour->instructions[i].address))
            return false;
    }
    if (!stage_jump(task, plan))
        return false;
    for (size_t i = 0; i < detour->count; i++) {
        struct site *site = sites_find(task->space->sites, detour->instructions[i].address);
        site->jump_start = detour->instructions[0].address;
        site->jump_end = detour_original_end(detour);
        site->arrival = detour->arrival[i];
        site->body = detour->body[i];
        site->is_wrapped = detour->is_wrapper && i == detour->count - 1;
    }
    return true;
}

static bool cover(struct task *task, target_addr address)
{
    struct jump_plan plan;
    plan.may_overlap = false;
    if (!plan_jump(task, address, &plan) || !carry_out(task, &plan))
        return false;
    history_note(task, address, plan.detour.instructions[0].address);
    return true;
}

static bool cover_from(struct task *task, target_addr start, target_addr address, bool may_overlap)
{
    struct jump_plan plan;
    plan.may_overlap = may_overlap;
    for (enum island_effort effort = 0; effort <= ISLAND_LAST_RESORT; effort++)
        if (plan_from(task, start, address, effort, &plan))
            return carry_out(task, &plan);
    return false;
}

bool jumps_cover_from(struct task *task, target_addr start, target_addr address)
{
    return cover_from(task, start, address, false);
}

bool jumps_cover_overlapping(struct task *task, target_addr address)
{
    return cover_from(task, address, address, true);
}

void jumps_renew(struct task *task, target_addr address)
{
    const struct site *site = sites_find(task->space->sites, address);
    target_addr start = site->jump_start;
    target_addr end = site->jump_end;
    struct jump_plan plan;
    plan.may_overlap = false;
    /* A longer jump might cover the target of a branch. */
    for (enum island_effort effort = 0; effort < ISLAND_LAST_RESORT; effort++) {
        if (plan_from(task, start, address, effort, &plan) &&
            detour_original_end(&plan.detour) == end) {
            carry_out(task, &plan);
            return;
        }
    }
}

bool jumps_would_be_harmless(struct task *task, target_addr address)
{
    const struct function_code *function = function_code_at(task, address);
    const struct instruction *first = function_code_find(function, address);
    target_addr end = address + task->thread.abi->agent->jump_size;
    if (!first || end > function->range.end)
        return false;
    for (const struct instruction *covered = first;; covered++) {
        if (sites_find(task->space->sites, covered->address) ||
            (covered != first && function_code_branches_to(function, covered->address)))
            return false;
        if (covered->address + covered->size >= end)
            return true;
        /* What follows these is reached in a way that the function's branches do not show. */
        if (covered->flow == FLOW_CALL || covered->flow == FLOW_JUMP ||
            covered == &vec_last(&function->instructions))
            return false;
    }
}

bool jumps_move_branches(struct task *task, target_addr target)
{
    struct sites *sites = task->space->sites;
    VEC(target_addr) branches = {0};
    const struct function_code *function = function_code_at(task, target);
    vec_for_each (branch, &function->instructions)
        if (branch->target == target && branch->flow != FLOW_CALL)
            vec_push(&branches, branch->address);
    bool moved = false;
    vec_for_each (branch, &branches) {
        const struct site *to = sites_find(sites, target);
        struct site *from = sites_find(sites, *branch);
        if (from && from->jump_start == to->jump_start)
            continue;
        /* One that is in a detour already needs that detour written again. */
        if (cover(task, from && from->jump_start ? from->jump_start : *branch))
            moved = true;
        else if (from && !from->jump_start)
            from->body = 0;
    }
    vec_deinit(&branches);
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
