#include "engine/calls.h"

#include "engine/task.h"

/* Any that are older were left by a handler that never returned. */
enum {
    REPEAT_LIMIT = 64
};

static size_t read_nothing(const struct memory *memory UNUSED, target_addr address UNUSED,
                           void *out UNUSED, size_t size UNUSED)
{
    return 0;
}

static const struct memory no_memory = {read_nothing};

void calls_deinit(struct open_calls *stack)
{
    vec_for_each (open, &stack->storage)
        free(*open);
    vec_deinit(&stack->storage);
}

void calls_advance(struct task *task, uint64_t time, uint64_t cost)
{
    struct open_calls *stack = &task->calls;
    uint64_t elapsed = excess(time, stack->now);
    task->thread.overhead += min_u64(cost + stack->owed, elapsed);
    stack->owed = 0;
    stack->now += elapsed;
}

static inline target_addr in_stack_order(const struct open_calls *stack, target_addr sp)
{
    target_addr offset = sp - stack->signal_stack_base;
    if (offset < stack->signal_stack_size)
        return stack->signal_stack_floor - (stack->signal_stack_size - offset);
    return sp;
}

void calls_pop(struct task *task, enum call_outcome outcome, const struct memory *memory)
{
    struct open_calls *stack = &task->calls;
    struct open_call *open = calls_top(stack);
    open->call.outcome = outcome;
    open->call.duration = stack->now - task->thread.overhead - open->net_start;
    stack->depth--;
    if (open == task->syscall.open)
        task->syscall.open = NULL;
    struct event event;
    event.type = EVENT_CALL_EXIT;
    event.time = stack->now;
    event.memory = memory ? memory : &no_memory;
    event.registers = NULL;
    event.call = &open->call;
    task_emit(task, &event);
}

void calls_pop_all(struct task *task, enum call_outcome outcome)
{
    while (task->calls.depth)
        calls_pop(task, outcome, NULL);
}

/* Ends the calls whose frame is below `frame`, and says whether there were any. */
static inline bool unwind_below(struct task *task, target_addr frame)
{
    struct open_calls *stack = &task->calls;
    size_t depth = stack->depth;
    while (stack->depth && calls_top(stack)->frame < frame)
        calls_pop(task, CALL_UNWOUND, NULL);
    return stack->depth != depth;
}

/*
 * Calls with the frame of a new one have either jumped to it, and will return with it, or were
 * unwound. Signs of the latter: calls inside them were unwound too, they had another caller, or the
 * same function is called again.
 */
static void settle_same_frame(struct task *task, const struct callee *callee, target_addr frame,
                              target_addr caller, bool unwound)
{
    struct open_calls *stack = &task->calls;
    size_t keep = stack->depth;
    for (size_t at = keep; at && stack->storage.items[at - 1]->frame == frame; at--) {
        const struct call *call = &stack->storage.items[at - 1]->call;
        if (unwound || call->caller != caller || call->callee == callee)
            keep = at - 1;
    }
    while (stack->depth > keep)
        calls_pop(task, CALL_UNWOUND, NULL);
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

static inline struct open_call *push(struct task *task, const struct callee *callee,
                                     target_addr frame, target_addr caller)
{
    struct open_calls *stack = &task->calls;
    frame = in_stack_order(stack, frame);
    if (callee_is_function(callee)) {
        bool unwound = unwind_below(task, frame);
        if (stack->depth && calls_top(stack)->frame == frame)
            settle_same_frame(task, callee, frame, caller, unwound);
    } else {
        unwind_below(task, frame + 1);
        /* A span outlives the function that opens it, unless that one is traced. */
        if (callee->kind == CALL_SPAN)
            frame = stack->depth ? calls_top(stack)->frame - 1 : UINT64_MAX;
    }

    if (stack->depth == stack->storage.count)
        vec_push(&stack->storage, NEW(struct open_call));
    struct open_call *parent = calls_top(stack);
    struct open_call *open = stack->storage.items[stack->depth];
    open->frame = frame;
    open->net_start = stack->now - task->thread.overhead;
    struct call *call = &open->call;
    call->callee = callee;
    call->parent = parent ? &parent->call : NULL;
    call->depth = (uint32_t)stack->depth++;
    call->outcome = CALL_RUNNING;
    call->caller = caller;
    call->start = stack->now;
    call->error = 0;
    call->injected = call->already_running = false;
    return open;
}

void calls_announce(struct task *task, struct open_call *open, const struct call_scene *scene)
{
    if (task->engine->config.merge_by_time)
        open->call.start = max_u64(open->call.start, task->engine->latest_time);
    struct event event;
    event.type = EVENT_CALL_ENTER;
    event.time = open->call.start;
    event.memory = scene->memory;
    event.registers = scene->registers;
    event.call = &open->call;
    task_emit(task, &event);
}

struct open_call *calls_returning(struct task *task, target_addr sp, uint32_t site)
{
    sp = in_stack_order(&task->calls, sp);
    unwind_below(task, sp - task_cpu(task)->result_pop_size);
    struct open_call *top = calls_top(&task->calls);
    if (top && top->frame <= sp && (uint32_t)top->call.caller == site &&
        callee_is_function(top->call.callee))
        return top;
    unwind_below(task, sp);
    return NULL;
}

/* Ends the open span of this callee, if any, and whatever is open inside it. */
static void end_span(struct task *task, const struct callee *callee, enum call_outcome outcome)
{
    struct open_calls *stack = &task->calls;
    size_t at = stack->depth;
    while (at && stack->storage.items[at - 1]->call.callee != callee)
        at--;
    while (at && stack->depth >= at)
        calls_pop(task, stack->depth == at ? outcome : CALL_UNWOUND, NULL);
}

struct open_call *calls_enter_probe(struct task *task, const struct callee *callee,
                                    enum probe_form form, target_addr frame, target_addr caller)
{
    if (form == PROBE_SPAN_END) {
        end_span(task, callee, CALL_RETURNED);
        return NULL;
    }
    if (task->space->repeats.count && is_repeat(task->space, callee, frame))
        return NULL;
    if (form == PROBE_SPAN_START)
        end_span(task, callee, CALL_UNWOUND);
    struct open_call *open = push(task, callee, frame, caller);
    open->call.words.stack_args = frame;
    return open;
}

struct open_call *calls_enter_syscall(struct task *task, const struct callee *callee,
                                      target_addr sp, target_addr after)
{
    if (task->space->repeats.count && is_repeat(task->space, callee, sp))
        return NULL;
    /* vfork makes its syscall with its return address popped, and has not been unwound. */
    return push(task, callee, sp - 1, after);
}

void calls_leave_handler(struct task *task, target_addr sp)
{
    struct open_calls *stack = &task->calls;
    sp = in_stack_order(stack, sp);
    unwind_below(task, sp);
    while (stack->depth && calls_top(stack)->frame == sp)
        calls_pop(task, CALL_RETURNED, &task->memory);
}
