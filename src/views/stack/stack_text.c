#include "report/color.h"
#include "report/escape.h"
#include "symbols/object_file.h"
#include "views/stack/stack_report.h"

#include <inttypes.h>

enum {
    SHORTEST_FOLDED_RUN = 8 /* of one frame, as recursion leaves */
};

static void add_thread_name(struct buffer *text, const struct thread_stack *stack)
{
    buffer_printf(text, "%d \"", stack->tid);
    escape_text(text, stack->comm);
    buffer_add_char(text, '"');
}

static void write_heading(struct stream *out, const struct thread_stack *stack, bool names_process)
{
    struct buffer *text = &out->text;
    color_set(text, out->color, SGR_BOLD);
    if (stack->alike_count > 1) {
        buffer_printf(text, "%zu threads", stack->alike_count);
    } else {
        buffer_add(text, "Thread ");
        add_thread_name(text, stack);
    }
    if (names_process)
        buffer_printf(text, " of process %d", stack->pid);
    color_set(text, out->color, SGR_RESET);
    buffer_printf(text, ": %s", thread_state_name(stack->state));
    if (stack->syscall)
        buffer_printf(text, " in %s", stack->syscall);
    buffer_add_char(text, '\n');
    if (stack->alike_count == 1)
        return;
    for (const struct thread_stack *member = stack; member; member = member->next_alike) {
        buffer_add(text, member == stack ? "  " : ", ");
        add_thread_name(text, member);
    }
    buffer_add_char(text, '\n');
}

static void add_mutex(struct buffer *text, const struct blocker *blocker)
{
    const struct location *variable = blocker->variable;
    buffer_printf(text, "mutex 0x%" PRIx64, blocker->address);
    if (!variable->function)
        return;
    buffer_add(text, " (");
    escape_text(text, variable->function);
    if (variable->offset)
        buffer_printf(text, "+0x%" PRIx64, variable->offset);
    buffer_add_char(text, ')');
}

static void add_blocker(struct buffer *text, const struct blocker *blocker)
{
    buffer_add(text, "waits for ");
    if (blocker->kind == BLOCKER_MUTEX)
        add_mutex(text, blocker);
    if (blocker->holder) {
        buffer_add(text,
                   blocker->kind == BLOCKER_MUTEX ? ", held by thread " : "the end of thread ");
        add_thread_name(text, blocker->holder);
    } else if (blocker->holder_id) {
        buffer_printf(text, ", held by thread %d, which has exited or is in another process",
                      blocker->holder_id);
    }
    buffer_add_char(text, '\n');
}

static void write_kernel_frames(struct stream *out, const struct thread_stack *stack)
{
    if (!stack->kernel_frames.count)
        return;
    color_set(&out->text, out->color, SGR_DIM);
    vec_for_each (name, &stack->kernel_frames) {
        buffer_add(&out->text, name == stack->kernel_frames.items ? "  kernel: " : " < ");
        escape_text(&out->text, *name);
    }
    color_set(&out->text, out->color, SGR_RESET);
    buffer_add_char(&out->text, '\n');
}

static void add_place(struct buffer *text, const struct source_frame *source)
{
    buffer_add(text, " at ");
    escape_text(text, source->file);
    buffer_printf(text, ":%u", source->line);
}

static void write_source_frame(struct stream *out, const struct frame *frame,
                               const struct source_frame *source)
{
    struct buffer *text = &out->text;
    const struct location *location = frame->location;
    color_set(text, out->color, SGR_CYAN);
    if (frame->is_signal_return)
        buffer_add(text, "<signal handler called>");
    else
        escape_text(text, source->function ? source->function : source->label);
    color_set(text, out->color, SGR_RESET);
    if (source->is_inlined) {
        buffer_add(text, " (inlined)");
    } else if (location->file && !frame->is_signal_return) {
        if (location->function)
            buffer_printf(text, "+0x%" PRIx64 " (", location->offset);
        else
            buffer_printf(text, " (0x%" PRIx64 " in ", location->address);
        escape_text(text, object_file_name(location->file));
        buffer_add_char(text, ')');
    }
    if (source->file)
        add_place(text, source);
    buffer_add_char(text, '\n');
}

static size_t run_length(const struct thread_stack *stack, size_t first)
{
    size_t end = first;
    while (end < stack->user.frames.count &&
           stack->user.frames.items[end].pc == stack->user.frames.items[first].pc)
        end++;
    return end - first;
}

void stack_write_frames_text(struct stream *out, const struct thread_stack *stack)
{
    size_t number = 0;
    for (size_t at = 0; at < stack->user.frames.count; at++) {
        const struct frame *frame = &stack->user.frames.items[at];
        size_t count;
        const struct source_frame *sources = location_source(frame->location, &count);
        for (size_t i = 0; i < count; i++) {
            buffer_printf(&out->text, "  #%-3zu 0x%0*" PRIx64 " ", number++,
                          stack->word_size == 8 ? 12 : 8, frame->pc);
            write_source_frame(out, frame, &sources[i]);
        }
        size_t repeats = run_length(stack, at) - 1;
        if (repeats >= SHORTEST_FOLDED_RUN) {
            buffer_printf(&out->text, "       ... the same %zu more times\n", repeats);
            at += repeats;
            number += repeats * count;
        }
        stream_commit(out);
    }
    if (stack->unstoppable && stack->user.end != UNWIND_COMPLETE)
        buffer_add(&out->text, "       ... cut short: the thread cannot be stopped now\n");
    else if (stack->user.end != UNWIND_COMPLETE)
        buffer_printf(&out->text, "       ... cut short: %s\n", unwind_end_reason(stack->user.end));
    else if (!stack->user.frames.count)
        buffer_add(&out->text, "  no stack: the thread cannot be stopped now\n");
}

static void write_deadlocks(struct stream *out, const struct stack_dump *dump)
{
    vec_for_each (first, &dump->deadlocks) {
        color_set(&out->text, out->color, SGR_RED);
        buffer_add(&out->text, "\nDeadlock:");
        color_set(&out->text, out->color, SGR_RESET);
        buffer_add_char(&out->text, '\n');
        const struct thread_stack *stack = *first;
        do {
            buffer_add(&out->text, "  thread ");
            add_thread_name(&out->text, stack);
            buffer_add_char(&out->text, ' ');
            add_blocker(&out->text, &stack->blocker);
            stack = stack->blocker.holder;
        } while (stack != *first);
    }
}

void stack_dump_write_text(struct stream *out, const struct stack_dump *dump)
{
    vec_for_each (stack, &dump->threads) {
        if (!stack->alike_count)
            continue;
        if (stack != dump->threads.items)
            buffer_add_char(&out->text, '\n');
        write_heading(out, stack, dump->threads.items[0].pid != vec_last(&dump->threads).pid);
        if (stack->blocker.kind != BLOCKER_NONE) {
            buffer_add(&out->text, "  ");
            add_blocker(&out->text, &stack->blocker);
        }
        write_kernel_frames(out, stack);
        stack_write_frames_text(out, stack);
    }
    write_deadlocks(out, dump);
}

/* gdb gives the address once, on the innermost of the frames that share it. */
static void add_gdb_frame(struct buffer *text, const struct thread_stack *stack,
                          const struct frame *frame, const struct source_frame *source,
                          bool is_innermost)
{
    if (is_innermost)
        buffer_printf(text, "0x%0*" PRIx64 " in ", (int)stack->word_size * 2, frame->pc);
    escape_text(text, source->function ? source->function : "??");
    buffer_add(text, " ()");
    if (source->file) {
        add_place(text, source);
    } else if (frame->location->object) {
        buffer_add(text, " from ");
        escape_text(text, frame->location->object);
    }
}

static void write_gdb_frames(struct stream *out, const struct thread_stack *stack)
{
    size_t number = 0;
    vec_for_each (frame, &stack->user.frames) {
        size_t count;
        const struct source_frame *sources = location_source(frame->location, &count);
        for (size_t i = 0; i < count; i++) {
            buffer_printf(&out->text, "#%-2zu ", number++);
            if (frame->is_signal_return)
                buffer_add(&out->text, "<signal handler called>");
            else
                add_gdb_frame(&out->text, stack, frame, &sources[i], i == 0);
            buffer_add_char(&out->text, '\n');
        }
        stream_commit(out);
    }
    if (stack->user.end != UNWIND_COMPLETE)
        buffer_printf(&out->text, "Backtrace stopped: %s\n", unwind_end_reason(stack->user.end));
}

void stack_dump_write_like_gdb(struct stream *out, const struct stack_dump *dump)
{
    for (size_t number = dump->threads.count; number > 0; number--) {
        const struct thread_stack *stack = &dump->threads.items[number - 1];
        if (dump->threads.count > 1) {
            buffer_printf(&out->text, "Thread %zu (LWP ", number);
            add_thread_name(&out->text, stack);
            buffer_add(&out->text, "):\n");
        }
        write_gdb_frames(out, stack);
    }
    write_deadlocks(out, dump);
}
