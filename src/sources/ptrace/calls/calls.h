/*
 * Each thread's stack of traced calls, and its clock.
 *
 * Return addresses are never touched, so an entry is paired with its return by the stack pointer
 * outside the call: its frame. A call whose frame the thread has left without returning was
 * unwound.
 *
 * Times are net of xtrace's cost. Each stop and each record is charged to the thread's overhead,
 * and a call's duration is the elapsed time less the overhead charged meanwhile.
 *
 * The usual paths are inline, as they run tens of millions of times a second.
 */
#pragma once

#include "sources/ptrace/task.h"

#define ALL_OVERHEAD (UINT64_MAX / 2)

/* What is known at a call's entry, besides the words. */
struct call_scene {
    const struct memory *memory;
    const struct frame_registers *registers;
    struct call_chain callers;
    const struct stack *stack;
};

void calls_deinit(struct open_calls *stack);

/* Moves the thread's clock to `time`; `cost` of what has passed was xtrace's. */
static inline void calls_advance(struct task *task, uint64_t time, uint64_t cost)
{
    struct open_calls *stack = &task->calls;
    uint64_t elapsed = excess(time, stack->now);
    task->thread.overhead += min_u64(cost + stack->owed, elapsed);
    stack->owed = 0;
    stack->now += elapsed;
}

/* Opens a call inside the present one. `frame` is in stack order. */
static inline struct open_call *calls_push(struct task *task, const struct callee *callee,
                                           target_addr frame, target_addr caller)
{
    struct open_calls *stack = &task->calls;
    if (stack->depth == stack->storage.count)
        vec_push(&stack->storage, NEW(struct open_call));
    struct open_call *open = stack->storage.items[stack->depth];
    open->frame = frame;
    open->net_start = stack->now - task->thread.overhead;
    struct call *call = &open->call;
    call->callee = callee;
    call->parent = stack->top ? &stack->top->call : NULL;
    call->depth = (uint32_t)stack->depth++;
    call->outcome = CALL_RUNNING;
    call->caller = caller;
    call->start = stack->now;
    call->error = 0;
    call->tampered = 0;
    call->entered_at_stop = call->already_running = call->lost_result = call->is_subcall = false;
    return stack->top = open;
}

struct open_call *calls_enter_unusual_probe(struct task *task, const struct callee *callee,
                                            enum probe_form form, target_addr frame,
                                            target_addr caller);

/*
 * An entry takes two steps, between which the caller fills in the words. The first ends the calls
 * that this one shows to be over, and returns NULL if there is nothing to announce.
 */
struct open_call *calls_enter_syscall(struct task *task, const struct callee *callee,
                                      target_addr sp, target_addr after);

static inline struct open_call *calls_enter_probe(struct task *task, const struct callee *callee,
                                                  enum probe_form form, target_addr frame,
                                                  target_addr caller)
{
    const struct open_calls *stack = &task->calls;
    bool is_usual = probe_form_is_call(form) && !task->space->repeats.count &&
                    frame - stack->signal_stack_base >= stack->signal_stack_size &&
                    (!stack->top || stack->top->frame > frame);
    struct open_call *open = is_usual
                                 ? calls_push(task, callee, frame, caller)
                                 : calls_enter_unusual_probe(task, callee, form, frame, caller);
    if (open)
        open->call.words.stack_args = frame;
    return open;
}

static inline void calls_announce(struct task *task, struct open_call *open,
                                  const struct call_scene *scene)
{
    /* Only a merged trace has a latest time. */
    open->call.start = max_u64(open->call.start, task->engine->latest_time);
    struct event event;
    event.type = EVENT_CALL_ENTER;
    event.time = open->call.start;
    event.memory = scene->memory;
    event.registers = scene->registers;
    event.callers = scene->callers.count ? &scene->callers : NULL;
    event.stack = scene->stack;
    event.packed = NULL;
    event.call = &open->call;
    task_emit(task, &event);
}

/* Ends the innermost call. */
static inline void calls_pop(struct task *task, enum call_outcome outcome,
                             const struct memory *memory)
{
    struct open_calls *stack = &task->calls;
    struct open_call *open = stack->top;
    open->call.outcome = outcome;
    open->call.duration = stack->now - task->thread.overhead - open->net_start;
    stack->top = --stack->depth ? stack->storage.items[stack->depth - 1] : NULL;
    if (open == task->syscall.open)
        task->syscall.open = NULL;
    struct event event;
    event.type = EVENT_CALL_EXIT;
    event.time = stack->now;
    event.memory = memory;
    event.registers = NULL;
    event.callers = NULL;
    event.stack = NULL;
    event.packed = NULL;
    event.call = &open->call;
    task_emit(task, &event);
}

/* Ends calls that did not return, until `depth` are left. */
void calls_abandon(struct task *task, size_t depth, enum call_outcome outcome);

/* Follows calls_announce at a probe point. */
static inline void calls_after_probe(struct task *task, enum probe_form form, bool unwatched,
                                     const struct memory *memory)
{
    /* Left open, a call whose return is not watched would be charged with what comes after it. */
    if (unwatched)
        calls_abandon(task, task->calls.depth - 1, CALL_UNWOUND);
    else if (form == PROBE_INSTANT)
        calls_pop(task, CALL_RETURNED, memory);
}

/*
 * Ends the calls that the thread has left if it has this stack pointer. Returns it in stack order.
 */
target_addr calls_unwind_to(struct task *task, target_addr sp);

/*
 * The innermost call that a return to `site`, with this stack pointer, would end; or NULL. Calls
 * inside it are unwound. After a tail call there are several: pop it and ask again.
 */
static inline struct open_call *calls_returning(struct task *task, target_addr sp, uint32_t site)
{
    const struct open_calls *stack = &task->calls;
    if (stack->top &&
        (stack->top->frame < sp || sp - stack->signal_stack_base < stack->signal_stack_size)) {
        size_t popped = task_cpu(task)->result_pop_size;
        sp = calls_unwind_to(task, sp - popped) + popped;
        if (stack->top && stack->top->frame == sp - popped)
            sp -= popped;
    }
    struct open_call *top = stack->top;
    return top && top->frame == sp && (uint32_t)top->call.caller == site &&
                   callee_is_function(top->call.callee)
               ? top
               : NULL;
}

/* NULL if no plan applies, so that the call takes stops. */
static inline const struct capture_plan *call_plan(const struct call *call)
{
    return capture_choose(call->callee->plans, call->callee->plan_count, call->words.integers);
}

/* A signal handler has returned to the kernel's trampoline, which nothing watches. */
void calls_leave_handler(struct task *task, target_addr sp);

/* The thread was moved back to before an entry that is announced: ignore it when it comes again. */
void calls_expect_repeat(struct task *task, const struct callee *callee, target_addr frame);
