#include "sources/ptrace/link/walk_steps.h"

#include "arch/unwind.h"
#include "sources/ptrace/link/address_tables.h"
#include "sources/ptrace/link/agent_link.h"
#include "symbols/address_space.h"
#include "symbols/object_file.h"
#include "symbols/unwind/unwind.h"
#include "symbols/unwind/unwind_rule.h"

/* Fails for a rule that needs more than the stack pointer and the frame pointer. */
static bool step_from_rule(const struct abi_unwind *abi, const struct unwind_rule *rule,
                           struct walk_step *step)
{
    if (rule->kind == RULE_OUTERMOST) {
        step->base = WALK_ENDS;
        return true;
    }
    if (rule->kind != RULE_OFFSETS || rule->is_guess || rule->is_signal_return ||
        (rule->cfa_register != abi->stack_pointer && rule->cfa_register != abi->frame_pointer) ||
        rule->cfa_offset < 0 || rule->cfa_offset > WALK_LARGEST_FRAME)
        return false;
    step->base = rule->cfa_register == abi->stack_pointer ? WALK_FROM_SP : WALK_FROM_FRAME_POINTER;
    step->frame_size = (uint32_t)rule->cfa_offset;
    for (size_t i = 0; i < rule->saved_count; i++) {
        struct saved_register saved = rule->saved[i];
        if (saved.number == abi->stack_pointer || saved.offset >= 0 || saved.offset < -UINT16_MAX)
            return false;
        if (saved.number == abi->return_address)
            step->return_depth = (uint16_t)-saved.offset;
        if (saved.number == abi->frame_pointer)
            step->frame_pointer_depth = (uint16_t)-saved.offset;
    }
    return step->return_depth;
}

static bool learn_step(struct task *task, target_addr pc)
{
    const struct abi *abi = task->thread.abi;
    const struct module *module = address_space_module_at(task->thread.space, pc);
    struct walk_step step = {pc};
    return module && object_file_abi(module->file) == abi &&
           step_from_rule(abi->unwind, unwind_rule_at(module->file, pc - module->bias, true),
                          &step) &&
           agent_publish_walk_step(task, &step);
}

bool walk_steps_learn_stack(struct task *task, const struct stack_origin *origin, size_t first,
                            struct stack *native)
{
    unwind(native, origin, NULL, WALK_LIMIT);
    for (size_t at = first; at < native->frames.count; at++)
        if (!learn_step(task, native->frames.items[at].pc))
            return false;
    return native->end == UNWIND_COMPLETE;
}

void walk_steps_learn(struct task *task, const struct call *call, const struct call_scene *scene)
{
    const struct capture_plan *plan = task->space->agent ? call_plan(call) : NULL;
    if (!plan || !plan_walks_callers(plan) || task->space->agent->known_stacks.are_needed)
        return;
    CLEANUP(stack_deinit) struct stack stack = {0};
    struct stack_origin origin = stack_origin_of(&task->thread, scene->registers, scene->memory);
    walk_steps_learn_stack(task, &origin, 1, &stack);
}
