#include "sources/ptrace/calls/calls.h"

#include "sources/ptrace/calls/goroutines.h"

/* Any beyond these were left by a handler that never returned. */
enum {
    REPEAT_LIMIT = 64
};

void calls_deinit(struct open_calls *stack)
{
    vec_for_each (open, &stack->storage)
        free(*open);
    vec_deinit(&stack->storage);
}

void calls_abandon(struct task *task, size_t depth, enum call_outcome outcome)
{
    while (task->calls.depth > depth)
        calls_pop(task, outcome, &memory_nothing);
}

target_addr calls_unwind_to(struct task *task, target_addr sp)
{
    struct open_calls *stack = &task->calls;
    target_addr offset = sp - stack->signal_stack_base;
    if (offset < stack->signal_stack_size)
        sp = stack->signal_stack_floor - (stack->signal_stack_size - offset);
    if (stack->goroutine.id)
        goroutines_follow_stack(task, sp);
    while (stack->top && stack->top->frame < sp)
        calls_pop(task, CALL_UNWOUND, &memory_nothing);
    return sp;
}

/*
 * Calls with the frame of a new one have either jumped to it, and will return with it, or were
 * unwound. Signs of the latter: calls inside them were unwound too, they had another caller, or the
 * same function is called again.
 */
static struct open_call *enter_function(struct task *task, const struct callee *callee,
                                        target_addr frame, target_addr caller)
{
    struct open_calls *stack = &task->calls;
    size_t depth_before = stack->depth;
    frame = calls_unwind_to(task, frame);
    size_t keep = stack->depth;
    for (size_t at = keep; at && stack->storage.items[at - 1]->frame == frame; at--) {
        const struct call *call = &stack->storage.items[at - 1]->call;
        if (stack->depth != depth_before || call->caller != caller || call->callee == callee)
            keep = at - 1;
    }
    calls_abandon(task, keep, CALL_UNWOUND);
    return calls_push(task, callee, frame, caller);
}

/* Ends the open span of this callee, if any, and whatever is open inside it. */
static void end_span(struct task *task, const struct callee *callee, enum call_outcome outcome)
{
    struct open_calls *stack = &task->calls;
    size_t at = stack->depth;
    while (at && stack->storage.items[at - 1]->call.callee != callee)
        at--;
    if (at) {
        calls_abandon(task, at, CALL_UNWOUND);
        calls_abandon(task, at - 1, outcome);
    }
}

static bool is_repeat(struct space *space, const struct callee *callee, target_addr frame)
{
    for (size_t i = 0; i < space->repeats.count; i++) {
        if (space->repeats.items[i].callee == callee && space->repeats.items[i].frame == frame) {
            vec_remove_unordered(&space->repeats, i);
            return true;
        }
    }
    return false;
}

void calls_expect_repeat(struct task *task, const struct callee *callee, target_addr frame)
{
    /* Kept in the space, as a goroutine may come back on another thread. */
    struct space *space = task->space;
    if (space->repeats.count == REPEAT_LIMIT)
        vec_remove_unordered(&space->repeats, frame / sizeof frame % REPEAT_LIMIT);
    vec_push(&space->repeats, (struct repeat){callee, frame});
}

struct open_call *calls_enter_unusual_probe(struct task *task, const struct callee *callee,
                                            enum probe_form form, target_addr frame,
                                            target_addr caller)
{
    if (form == PROBE_SPAN_END) {
        end_span(task, callee, CALL_RETURNED);
        return NULL;
    }
    if (is_repeat(task->space, callee, frame))
        return NULL;
    if (probe_form_is_call(form))
        return enter_function(task, callee, frame, caller);

    /* Where a call pushes nothing, a leaf function may be running with this very frame. */
    frame = calls_unwind_to(task, frame + (task_cpu(task)->call_push_size > 0)) - 1;
    if (form == PROBE_SPAN_START) {
        end_span(task, callee, CALL_UNWOUND);
        /* A span outlives the function that opens it, unless that one is traced. */
        frame = task->calls.top ? task->calls.top->frame - 1 : UINT64_MAX;
    }
    return calls_push(task, callee, frame, caller);
}

struct open_call *calls_enter_syscall(struct task *task, const struct callee *callee,
                                      target_addr sp, target_addr after)
{
    if (is_repeat(task->space, callee, sp))
        return NULL;
    /* vfork makes its syscall with its return address popped, and has not been unwound. */
    return calls_push(task, callee, calls_unwind_to(task, sp) - 1, after);
}

void calls_leave_handler(struct task *task, target_addr sp)
{
    sp = calls_unwind_to(task, sp);
    while (task->calls.top && task->calls.top->frame == sp)
        calls_pop(task, CALL_RETURNED, &task->memory);
}
