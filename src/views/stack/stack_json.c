#include "report/json.h"
#include "views/stack/stack_report.h"

static void add_frame(struct buffer *text, const struct frame *frame,
                      const struct source_frame *source)
{
    const struct location *location = frame->location;
    json_begin_object(text, NULL);
    if (frame->pc || (frame->sp && !location_is_source_only(location)))
        json_address(text, "pc", frame->pc);
    if (location->language)
        json_string(text, "language", language_name(location->language));
    json_string(text, "function", source->function);
    json_string(text, "object", location->object);
    if (source->file) {
        json_string(text, "file", source->file);
        json_unsigned(text, "line", source->line);
    }
    if (source->is_inlined)
        json_bool(text, "inlined", true);
    else if (location->function && !location_is_source_only(location))
        json_unsigned(text, "offset", location->offset);
    if (location->file)
        json_address(text, "object_address", location->address);
    if (frame->is_signal_return)
        json_bool(text, "signal", true);
    json_end_object(text);
}

void stack_add_frames_json(struct buffer *text, const struct stack *stack)
{
    bool is_brief = stack_is_brief(stack);
    json_begin_array(text, "frames");
    vec_for_each (frame, &stack->frames) {
        size_t count;
        const struct source_frame *sources = frame_source(frame, is_brief, &count);
        for (size_t i = 0; i < count; i++)
            add_frame(text, frame, &sources[i]);
    }
    json_end_array(text);
    if (stack->end != UNWIND_COMPLETE)
        json_string(text, "cut_short", unwind_end_reason(stack->end));
}

void stack_write_frames_json(struct buffer *text, const struct thread_stack *stack)
{
    stack_add_frames_json(text, &stack->portrait.user);
    if (!stack->portrait.kernel_frames.count)
        return;
    json_begin_array(text, "kernel_frames");
    vec_for_each (name, &stack->portrait.kernel_frames)
        json_string(text, NULL, *name);
    json_end_array(text);
}

static void add_blocker(struct buffer *text, const struct thread_stack *stack)
{
    const struct blocker *blocker = &stack->portrait.blocker;
    json_begin_object(text, "waits_for");
    if (blocker->kind == BLOCKER_JOIN) {
        json_string(text, "kind", "thread");
    } else {
        bool is_mutex = blocker->kind == BLOCKER_MUTEX;
        json_string(text, "kind", is_mutex ? "mutex" : stack->portrait.facts.wait.kind);
        json_address(text, "address", blocker->address);
        json_string(text, "name",
                    is_mutex ? blocker->variable->function
                             : stack->portrait.facts.wait.description);
    }
    if (stack->holder || blocker->holder_id)
        json_signed(text, "tid", stack->holder ? stack->holder->tid : blocker->holder_id);
    json_end_object(text);
}

static void add_stack(struct buffer *text, const struct thread_stack *stack, uint64_t time)
{
    json_begin_record(text, "stack");
    json_signed(text, "pid", stack->pid);
    json_signed(text, "tid", stack->tid);
    json_unsigned(text, "ts_ns", time);
    json_string(text, "comm", stack->comm);
    if (stack->portrait.facts.name)
        json_string(text, "name", stack->portrait.facts.name);
    if (stack->portrait.facts.holds)
        json_string(text, "holds", stack->portrait.facts.holds);
    json_bytes(text, "state", &stack->portrait.state, 1);
    json_string(text, "syscall", stack->portrait.syscall);
    if (stack->unstoppable)
        json_bool(text, "unstoppable", true);
    if (stack->alike_count > 1) {
        json_begin_array(text, "tids");
        for (const struct thread_stack *member = stack; member; member = member->next_alike)
            json_signed(text, NULL, member->tid);
        json_end_array(text);
    }
    if (stack->portrait.blocker.kind != BLOCKER_NONE)
        add_blocker(text, stack);
    stack_write_frames_json(text, stack);
    json_end_record(text);
}

static void add_creator(struct buffer *text, const struct location *creator)
{
    size_t count;
    const struct source_frame *source = location_source(creator, &count);
    json_begin_object(text, "created_by");
    json_string(text, "function", source->function);
    if (source->file) {
        json_string(text, "file", source->file);
        json_unsigned(text, "line", source->line);
    }
    json_end_object(text);
}

static void add_task(struct buffer *text, const struct task_stack *stack, uint64_t time)
{
    const struct runtime_task *task = stack->task;
    json_begin_record(text, task->kind);
    json_signed(text, "pid", stack->pid);
    json_unsigned(text, "ts_ns", time);
    json_unsigned(text, "id", task->id);
    if (task->name)
        json_string(text, "name", task->name);
    json_string(text, "state", task->state ? task->state : "unknown");
    if (task->wait_reason)
        json_string(text, "wait_reason", task->wait_reason);
    if (stack->thread)
        json_signed(text, "tid", stack->thread->tid);
    if (stack->alike_count > 1) {
        json_begin_array(text, "ids");
        for (const struct task_stack *member = stack; member; member = member->next_alike)
            json_unsigned(text, NULL, member->task->id);
        json_end_array(text);
    }
    if (task->creator)
        add_creator(text, task->creator);
    stack_add_frames_json(text, task_frames(stack));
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
        stack = stack->holder;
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
    vec_for_each (stack, &dump->tasks) {
        if (stack->alike_count)
            add_task(&out->text, stack, excess(dump->time, start_time));
        stream_commit(out);
    }
    vec_for_each (first, &dump->deadlocks)
        add_deadlock(&out->text, *first);
}
