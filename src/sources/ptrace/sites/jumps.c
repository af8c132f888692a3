#include "sources/ptrace/sites/jumps.h"

#include "sources/ptrace/sites/history.h"
#include "sources/ptrace/sites/jump_plans.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"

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
        site->is_wrapped = site->leans = false;
    }
    /* A jump that leans on this one must not outlast its bytes. */
    for (size_t back = 1; back < JUMP_MAX_SIZE; back++) {
        const struct site *before = sites_find(sites, start - back);
        if (before && before->leans && before->jump_end == start)
            jumps_dissolve(task, before->address);
    }
}

static bool stage_jump(struct task *task, const struct jump_plan *plan)
{
    const struct abi_agent *agent = task->thread.abi->agent;
    target_addr start = plan->detour.instructions[0].address;
    size_t size =
        min_u64(agent->jump_size + plan->form, detour_original_end(&plan->detour) - start);
    uint8_t bytes[JUMP_MAX_SIZE];
    agent->encode_jump(start, plan->form,
                       plan->island_count ? plan->islands[0] : plan->detour.start, bytes);
    /* A write to one page is made whole or not at all, even if xtrace is killed. */
    if (staging_has_space_to_itself(task) && start % CODE_PAGE + size <= CODE_PAGE)
        return staging_add_code(task, PHASE_BREAKPOINTS, start, bytes, size);
    size_t head = task_cpu(task)->breakpoint_size;
    return staging_add_code(task, PHASE_JUMP_TAILS, start + head, bytes + head, size - head) &&
           staging_add_code(task, PHASE_JUMP_HEADS, start, bytes, head);
}

static bool carry_out(struct task *task, struct jump_plan *plan)
{
    struct detour *detour = &plan->detour;
    if (!detour_install(task, detour))
        return false;
    for (size_t i = 0; i < plan->island_count; i++)
        if (!arenas_install_island(task, plan->islands[i], detour->start))
            return false;
    struct site *covered[DETOUR_MAX_INSTRUCTIONS];
    for (size_t i = 0; i < detour->count; i++) {
        if (!(covered[i] = sites_add(task, detour->instructions[i].address)))
            return false;
        if (covered[i]->jump_start)
            jumps_dissolve(task, covered[i]->address);
    }
    if (!stage_jump(task, plan))
        return false;
    for (size_t i = 0; i < detour->count; i++) {
        struct site *site = covered[i];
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
    if (!jump_plan_any(task, address, &plan) || !carry_out(task, &plan))
        return false;
    history_note(task, address, plan.detour.instructions[0].address);
    return true;
}

static bool cover_from(struct task *task, target_addr start, target_addr address, bool may_overlap)
{
    struct jump_plan plan;
    plan.may_overlap = may_overlap;
    for (enum island_effort effort = 0; effort <= ISLAND_LAST_RESORT; effort++)
        if (jump_plan_from(task, start, address, effort, &plan))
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

static bool starts_jump(const struct sites *sites, target_addr address)
{
    const struct site *site = sites_find(sites, address);
    return site && site->jump_start == address;
}

/* The obstacle may have to lean in its turn, up to `depth` times. With `anew`, it gets a new jump.
 */
static bool lean(struct task *task, target_addr address, unsigned depth, bool anew)
{
    /* Each has mappings of its own, which every search for an island goes through. */
    enum {
        MOST_ISLAND_ARENAS = 256
    };
    const struct sites *sites = task->space->sites;
    if (!task->thread.abi->agent->fix_jump_byte ||
        sites->arenas.for_islands.count >= MOST_ISLAND_ARENAS)
        return false;
    struct jump_plan plan;
    target_addr obstacle = jump_plan_obstacle(task, address, &plan);
    const struct site *next = sites_find(sites, obstacle);
    if (!obstacle || !modules_at(sites, obstacle) || (next && next->unwraps))
        return false;
    if ((anew || !starts_jump(sites, obstacle)) && !jumps_cover_from(task, obstacle, obstacle) &&
        depth)
        lean(task, obstacle, depth - 1, anew);
    if (!starts_jump(sites, obstacle) || !jump_plan_leaning(task, &plan) || !carry_out(task, &plan))
        return false;
    sites_find(sites, address)->leans = true;
    return true;
}

bool jumps_cover_leaning(struct task *task, target_addr address, bool is_hot)
{
    enum {
        LONGEST_CHAIN = 3,
        ATTEMPTS_IF_HOT = 8,
    };
    /* The other's bytes may lead where nothing can be mapped, and a new jump there has others. */
    for (unsigned attempt = 0; attempt < (is_hot ? ATTEMPTS_IF_HOT : 1); attempt++)
        if (lean(task, address, LONGEST_CHAIN, attempt > 0))
            return true;
    return false;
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
        if (jump_plan_from(task, start, address, effort, &plan) &&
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

static bool move_branches_in(struct task *task, target_addr inside, target_addr target)
{
    struct sites *sites = task->space->sites;
    VEC(target_addr) branches = {0};
    const struct function_code *function = function_code_at(task, inside);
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

bool jumps_move_branches(struct task *task, target_addr target)
{
    return move_branches_in(task, target, target);
}

bool jumps_move_call(struct task *task, target_addr return_address, target_addr entry)
{
    const struct sites *sites = task->space->sites;
    const struct armed_module *module = modules_at(sites, entry);
    if (!module || modules_at(sites, return_address - 1) != module)
        return false;
    /* A direct call is as long as a jump. */
    const struct instruction *call =
        function_code_find(function_code_at(task, return_address - 1),
                           return_address - task->thread.abi->agent->jump_size);
    if (!call || call->flow != FLOW_CALL || modules_at(sites, call->target) != module)
        return false;
    /* The function that it calls has jumped on. */
    if (call->target != entry)
        return move_branches_in(task, call->target, entry);
    const struct site *site = sites_find(sites, call->address);
    return jumps_cover_from(task, site && site->jump_start ? site->jump_start : call->address,
                            call->address);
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
