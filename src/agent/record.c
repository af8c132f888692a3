/* The parts of a record that come from the target's memory. */
#include "agent/agent.h"

static const uint8_t *record_limit(const struct record *record)
{
    return (const uint8_t *)record + RECORD_MAX_SIZE;
}

static uint8_t *copy_stack(const struct hook_context *context, uint8_t *out, const uint8_t *end)
{
    const struct address_range *stack = &context->block->stack;
    target_addr sp = context->frame->value[MACHINE_SP];
    if (sp < stack->start || sp > stack->end || stack->end - sp > STACK_COPY_LIMIT)
        return NULL;
    return capture_copy(sp, stack->end - sp, out, end);
}

bool record_finish_entry(const struct hook_context *context, struct record *record, uint64_t *out,
                         const struct capture_plan *plan, const struct call_words *words)
{
    bool is_function = record->type == RECORD_ENTRY && record->form == PROBE_AT_ENTRY;
    bool must_be_known = plan_needs_stack(plan) && context->tables->needs_known_stacks;
    uint64_t *walked = NULL;
    if (must_be_known && (is_function || record->type == RECORD_SYSCALL_ENTRY))
        walked = walk_fingerprint(context, record, out);
    else if (is_function && plan_walks_callers(plan))
        walked = walk_callers(context, record, out);
    if (must_be_known && !walked)
        return false;
    if (walked) {
        record->parts |= must_be_known ? PART_FINGERPRINT : PART_CALLERS;
        out = walked;
    }
    /* A walk takes about as long as reading the clock to time it would. */
    uint64_t began = machine_ticks();
    if (walked ? !plan->step_count : !plan_copies_memory(plan)) {
        record->ticks = began;
        record_commit(context, record, out);
        return true;
    }

    if (!walked && plan_needs_stack(plan)) {
        record->parts |= PART_REGISTERS;
        *out++ = context->hook->pc;
        out = copy_words(out, context->frame->value, AGENT_FRAME_REGISTERS);
    }
    record->parts |= PART_COST;
    uint64_t *cost = out++;
    uint8_t *end = capture_run(plan, false, words, &context->block->inquirer, (uint8_t *)out,
                               record_limit(record));
    if (end && !walked && plan_needs_stack(plan))
        end = copy_stack(context, end, record_limit(record));
    if (!end)
        return false;
    record->ticks = machine_ticks();
    *cost = record->ticks - began;
    record_commit(context, record, (const uint64_t *)(void *)end);
    return true;
}

bool record_finish_exit(const struct hook_context *context, struct record *record, uint64_t *out,
                        const struct capture_plan *plan, const struct call_words *words)
{
    if (!plan->step_count) {
        record_commit(context, record, out);
        return true;
    }
    record->parts |= PART_COST;
    uint64_t *cost = out++;
    uint8_t *end = capture_run(plan, true, words, &context->block->inquirer, (uint8_t *)out,
                               record_limit(record));
    if (!end)
        return false;
    *cost = machine_ticks() - record->ticks;
    record_commit(context, record, (const uint64_t *)(void *)end);
    return true;
}
