#include "report/json.h"
#include "views/stack/stack_report.h"

static void add_frame(struct buffer *text, const struct frame *frame,
                      const struct source_frame *source)
{
    const struct location *location = frame->location;
    json_begin_object(text, NULL);
    json_address(text, "pc", frame->pc);
    json_string(text, "function", source->function);
    json_string(text, "object", location->object);
    if (source->file) {
        json_string(text, "file", source->file);
        json_unsigned(text, "line", source->line);
    }
    if (source->is_inlined)
        json_bool(text, "inlined", true);
    else if (location->function)
        json_unsigned(text, "offset", location->offset);
    if (location->file)
        json_address(text, "object_address", location->address);
    if (frame->is_signal_return)
        json_bool(text, "signal", true);
    json_end_object(text);
}

void stack_write_frames_json(struct buffer *text, const struct thread_stack *stack)
{
    json_begin_array(text, "frames");
    vec_for_each (frame, &stack->user.frames) {
        size_t count;
        const struct source_frame *sources = location_source(frame->location, &count);
        for (size_t i = 0; i < count; i++)
            add_frame(text, frame, &sources[i]);
    }
    json_end_array(text);
    if (stack->user.end != UNWIND_COMPLETE)
        json_string(text, "cut_short", unwind_end_reason(stack->user.end));
    if (!stack->kernel_frames.count)
        return;
    json_begin_array(text, "kernel_frames");
    vec_for_each (name, &stack->kernel_frames)
        json_string(text, NULL, *name);
    json_end_array(text);
}

static void add_blocker(struct buffer *text, const struct blocker *blocker)
{
    json_begin_object(text, "waits_for");
    json_string(text, "kind", blocker->kind == BLOCKER_MUTEX ? "mutex" : "thread");
    if (blocker->kind == BLOCKER_MUTEX) {
        json_address(text, "address", blocker->address);
        json_string(text, "name", blocker->variable->function);
    }
    if (blocker->holder || blocker->holder_id)
        json_signed(text, "tid", blocker->holder ? blocker->holder->tid : blocker->holder_id);
    json_end_object(text);
}

static void add_stack(struct buffer *text, const struct thread_stack *stack, uint64_t time)
{
    json_begin_record(text, "stack");
    json_signed(text, "pid", stack->pid);
    json_signed(text, "tid", stack->tid);
    json_unsigned(text, "ts_ns", time);
    json_string(text, "comm", stack->comm);
    json_bytes(text, "state", &stack->state, 1);
    json_string(text, "syscall", stack->syscall);
    if (stack->unstoppable)
        json_bool(text, "unstoppable", true);
    if (stack->alike_count > 1) {
        json_begin_array(text, "tids");
        for (const struct thread_stack *member = stack; member; member = member->next_alike)
            json_signed(text, NULL, member->tid);
        json_end_array(text);
    }
    if (stack->blocker.kind != BLOCKER_NONE)
        add_blocker(text, &stack->blocker);
    stack_write_frames_json(text, stack);
    json_end_record(text);
}

static void add_deadlock(struct buffer *text, const struct thread_stack *first)
{
    json_begin_record(text, "deadlock");
    json_signed(text, "pid", first->pid);
    json_begin_array(text, "tids");
    const struct thread_stack *stack = first;
    do {
        json_signed(text, NULL, stack->tid);
        stack = stack->blocker.holder;
    } while (stack != first);
    json_end_array(text);
    json_end_record(text);
}

void stack_dump_write_json(struct stream *out, const struct stack_dump *dump, uint64_t start_time)
{
    vec_for_each (stack, &dump->threads) {
        if (stack->alike_count)
            add_stack(&out->text, stack, excess(dump->time, start_time));
        stream_commit(out);
    }
    vec_for_each (first, &dump->deadlocks)
        add_deadlock(&out->text, *first);
}
