#include "symbols/unwind/stack.h"

#include "base/block_copy.h"
#include "model/event.h"
#include "symbols/mappings.h"
#include "symbols/runtimes/runtimes.h"
#include "symbols/unwind/unwind.h"

enum {
    /* Machinery is folded away after the walk, so a walk must go further than what is shown. */
    MACHINERY_ALLOWANCE = 8192
};

static bool keeps_machinery;

void stacks_keep_machinery(void)
{
    keeps_machinery = true;
}

void stack_deinit(struct stack *stack)
{
    vec_deinit(&stack->frames);
}

static void name_frames(struct stack *stack, struct address_space *space)
{
    vec_for_each (frame, &stack->frames)
        if (!frame->location)
            frame->location = frame->is_return_address ? locate_return(space, frame->pc)
                                                       : locate_code(space, frame->pc);
}

/* With no frame of a language, as in a compiler's thread, the machinery is all there is to see. */
static void fold_machinery(struct stack *stack)
{
    bool has_language = false;
    vec_for_each (frame, &stack->frames)
        has_language |= !frame->is_machinery && frame->location->language != LANGUAGE_NATIVE;
    if (!has_language)
        return;
    size_t kept = 0;
    vec_for_each (frame, &stack->frames)
        if (!frame->is_machinery)
            stack->frames.items[kept++] = *frame;
    stack->frames.count = kept;
}

static void cut_to(struct stack *stack, size_t limit)
{
    if (stack->frames.count > limit) {
        stack->frames.count = limit;
        stack->end = UNWIND_TOO_DEEP;
    }
}

/* A runtime's steps read the same few pages many times, and each read of a process is a syscall. */
static void unwind_with(const struct runtimes *runtimes, struct stack *stack,
                        const struct stack_origin *origin, size_t limit)
{
    static struct block_copy heap;
    struct stack_origin buffered = *origin;
    if (origin->is_late) {
        block_copy_reset(&heap, origin->heap);
        buffered.heap = &heap.memory;
    }
    unwind(stack, &buffered, runtimes, limit + MACHINERY_ALLOWANCE);
}

void stack_capture(struct stack *stack, const struct stack_origin *origin, size_t limit)
{
    const struct runtimes *runtimes = runtimes_of(origin->space);
    stack->waits_for_lock = false;
    if (runtimes)
        unwind_with(runtimes, stack, origin, limit);
    else
        unwind(stack, origin, NULL, limit);
    name_frames(stack, origin->space);
    if (!runtimes)
        return;
    runtimes_finish_stack(runtimes, origin, stack);
    if (!keeps_machinery)
        fold_machinery(stack);
    cut_to(stack, limit);
}

static void copy_stack(struct stack *stack, const struct stack *source)
{
    stack->frames.count = 0;
    vec_for_each (frame, &source->frames)
        vec_push(&stack->frames, *frame);
    stack->end = source->end;
    stack->waits_for_lock = source->waits_for_lock;
}

/* What the agent copies is the stack and the arguments, never the code. */
static bool is_copy(const struct event *event)
{
    uint8_t byte;
    return event->type != EVENT_SNAPSHOT && event->type != EVENT_SIGNAL &&
           !memory_read(event->memory, event->registers->pc, &byte, sizeof byte);
}

void stack_capture_native(struct stack *stack, const struct event *snapshot, size_t limit)
{
    if (snapshot->stack || !event_has_stack(snapshot)) {
        stack_capture_at(stack, snapshot, limit);
        return;
    }
    struct stack_origin origin =
        stack_origin_of(snapshot->thread, snapshot->registers, snapshot->memory);
    unwind(stack, &origin, NULL, limit);
    name_frames(stack, origin.space);
}

void stack_capture_at(struct stack *stack, const struct event *event, size_t limit)
{
    if (event->stack) {
        copy_stack(stack, event->stack);
        cut_to(stack, limit);
        return;
    }
    if (!event->registers || !event->memory) {
        stack->frames.count = 0;
        stack->end = UNWIND_UNREADABLE;
        return;
    }
    struct stack_origin origin = stack_origin_at(event);
    struct process_memory process = process_memory_of(origin.tid);
    if (runtimes_of(origin.space) && is_copy(event)) {
        origin.heap = &process.memory;
        origin.is_late = true;
    }
    stack_capture(stack, &origin, limit);
}

struct stack_origin stack_origin_of(const struct thread *thread,
                                    const struct frame_registers *registers,
                                    const struct memory *memory)
{
    return (struct stack_origin){
        .space = thread->space,
        .abi = thread->abi,
        .pid = thread->pid,
        .tid = thread->tid,
        .registers = registers,
        .memory = memory,
        .heap = memory,
    };
}

struct stack_origin stack_origin_at(const struct event *event)
{
    struct stack_origin origin = stack_origin_of(event->thread, event->registers, event->memory);
    const char *syscall = event->type == EVENT_SNAPSHOT && event->snapshot.in_syscall
                              ? abi_syscall_name(origin.abi, event->snapshot.syscall_number)
                              : NULL;
    if (syscall && strcmp(syscall, "futex") == 0)
        origin.futex = event->snapshot.syscall_args[0];
    return origin;
}

const char *unwind_end_reason(enum unwind_end end)
{
    static const char *const reasons[] = {
        [UNWIND_COMPLETE] = NULL,
        [UNWIND_TOO_DEEP] = "the stack is deeper than xtrace follows",
        [UNWIND_UNREADABLE] = "the rest of the stack was not readable",
        [UNWIND_NO_RULE] = "no unwind table or frame pointer leads further",
        [UNWIND_CORRUPT] = "the stack looks corrupt from here",
        [UNWIND_TORN] = "the runtime's frames were changing, or are damaged",
    };
    return reasons[end];
}
