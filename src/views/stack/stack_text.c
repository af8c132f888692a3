#include "report/color.h"
#include "report/escape.h"
#include "symbols/object_file.h"
#include "views/stack/stack_report.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    SHORTEST_FOLDED_RUN = 8, /* of one frame, as recursion leaves */
    MOST_MEMBERS_NAMED = 16,
};

static void add_thread_name(struct buffer *text, const struct thread_stack *stack)
{
    buffer_printf(text, "%d \"", stack->tid);
    escape_text(text, stack->portrait.facts.name ? stack->portrait.facts.name : stack->comm);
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
    buffer_printf(text, ": %s", thread_state_name(stack->portrait.state));
    if (stack->portrait.syscall)
        buffer_printf(text, " in %s", stack->portrait.syscall);
    if (stack->portrait.facts.holds)
        buffer_printf(text, ", holding %s", stack->portrait.facts.holds);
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

static void add_blocker(struct buffer *text, const struct thread_stack *stack)
{
    const struct blocker *blocker = &stack->portrait.blocker;
    buffer_add(text, "waits for ");
    if (blocker->kind == BLOCKER_MUTEX)
        add_mutex(text, blocker);
    else if (blocker->kind == BLOCKER_RUNTIME)
        escape_text(text, stack->portrait.facts.wait.description);
    if (stack->holder) {
        buffer_add(text,
                   blocker->kind != BLOCKER_JOIN ? ", held by thread " : "the end of thread ");
        add_thread_name(text, stack->holder);
    } else if (blocker->holder_id) {
        buffer_printf(text, ", held by thread %d, which has exited or is in another process",
                      blocker->holder_id);
    }
    buffer_add_char(text, '\n');
}

static void write_kernel_frames(struct stream *out, const struct thread_stack *stack)
{
    if (!stack->portrait.kernel_frames.count)
        return;
    color_set(&out->text, out->color, SGR_DIM);
    vec_for_each (name, &stack->portrait.kernel_frames) {
        buffer_add(&out->text, name == stack->portrait.kernel_frames.items ? "  kernel: " : " < ");
        escape_text(&out->text, *name);
    }
    color_set(&out->text, out->color, SGR_RESET);
    buffer_add_char(&out->text, '\n');
}

static void add_place(struct buffer *text, const struct source_frame *source)
{
    buffer_add(text, " at ");
    escape_text(text, source->file);
    if (source->line)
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

static size_t run_length(const struct stack *stack, size_t first)
{
    const struct frame *frames = stack->frames.items;
    size_t end = first;
    while (end < stack->frames.count && frames[end].pc == frames[first].pc &&
           frames[end].location == frames[first].location)
        end++;
    return end - first;
}

/* A frame that has only a place in the source gives its language where others give an address. */
static void write_frames(struct stream *out, const struct stack *stack, unsigned word_size)
{
    int digits = word_size == 8 ? 12 : 8;
    bool is_brief = stack_is_brief(stack);
    size_t number = 0;
    for (size_t at = 0; at < stack->frames.count; at++) {
        const struct frame *frame = &stack->frames.items[at];
        size_t count;
        const struct source_frame *sources = frame_source(frame, is_brief, &count);
        for (size_t i = 0; i < count; i++) {
            buffer_printf(&out->text, "  #%-3zu ", number++);
            if (location_is_source_only(frame->location))
                buffer_printf(&out->text, "%-*s ", digits + 2,
                              language_name(frame->location->language));
            else
                buffer_printf(&out->text, "0x%0*" PRIx64 " ", digits, frame->pc);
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
}

static void write_end(struct stream *out, enum unwind_end end)
{
    if (end != UNWIND_COMPLETE)
        buffer_printf(&out->text, "       ... cut short: %s\n", unwind_end_reason(end));
}

void stack_write_frames_text(struct stream *out, const struct thread_stack *stack)
{
    write_frames(out, &stack->portrait.user, stack->word_size);
    if (stack->unstoppable && stack->portrait.user.end != UNWIND_COMPLETE)
        buffer_add(&out->text, "       ... cut short: the thread cannot be stopped now\n");
    else if (stack->portrait.user.end != UNWIND_COMPLETE)
        write_end(out, stack->portrait.user.end);
    else if (!stack->portrait.user.frames.count)
        buffer_add(&out->text, "  no stack: the thread cannot be stopped now\n");
}

static void add_task_name(struct buffer *text, const struct runtime_task *task)
{
    if (!task->name) {
        buffer_printf(text, "%" PRIu64, task->id);
        return;
    }
    buffer_add_char(text, '"');
    escape_text(text, task->name);
    buffer_add_char(text, '"');
}

static void add_task_kind(struct buffer *text, const struct runtime_task *task, bool is_first_word)
{
    for (const char *at = task->kind; *at; at++)
        buffer_add_char(text, (char)(*at == '_'                          ? ' '
                                     : is_first_word && at == task->kind ? toupper(*at)
                                                                         : *at));
}

static void add_members(struct buffer *text, const struct task_stack *head)
{
    size_t shown = 0, count = head->alike_count;
    for (const struct task_stack *member = head; member && shown < MOST_MEMBERS_NAMED;
         member = member->next_alike) {
        buffer_add(text, shown++ ? ", " : "  ");
        add_task_name(text, member->task);
    }
    if (shown < count)
        buffer_printf(text, " and %zu more", count - shown);
    buffer_add_char(text, '\n');
}

static void write_task_heading(struct stream *out, const struct task_stack *stack,
                               bool names_process)
{
    struct buffer *text = &out->text;
    const struct runtime_task *task = stack->task;
    bool is_group = stack->alike_count > 1;
    color_set(text, out->color, SGR_BOLD);
    if (is_group)
        buffer_printf(text, "%zu ", stack->alike_count);
    add_task_kind(text, task, !is_group);
    buffer_add_char(text, is_group ? 's' : ' ');
    if (!is_group)
        add_task_name(text, task);
    if (names_process)
        buffer_printf(text, " of process %d", stack->pid);
    color_set(text, out->color, SGR_RESET);
    buffer_printf(text, ": %s", task->state ? task->state : "unknown");
    if (task->wait_reason) {
        buffer_add(text, " (");
        escape_text(text, task->wait_reason);
        buffer_add_char(text, ')');
    }
    if (stack->thread && !is_group)
        buffer_printf(text, " on thread %d", stack->thread->tid);
    buffer_add_char(text, '\n');
    if (is_group)
        add_members(text, stack);
}

static void write_task(struct stream *out, const struct task_stack *stack, bool names_process)
{
    buffer_add_char(&out->text, '\n');
    write_task_heading(out, stack, names_process);
    write_frames(out, task_frames(stack), sizeof(uint64_t));
    write_end(out, task_frames(stack)->end);
    if (!stack->task->creator)
        return;
    size_t count;
    const struct source_frame *source = location_source(stack->task->creator, &count);
    buffer_add(&out->text, "  created by ");
    escape_text(&out->text, source->label);
    if (source->file)
        add_place(&out->text, source);
    buffer_add_char(&out->text, '\n');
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
            add_blocker(&out->text, stack);
            stack = stack->holder;
        } while (stack != *first);
    }
}

void stack_dump_write_text(struct stream *out, const struct stack_dump *dump)
{
    bool names_process =
        dump->threads.count && dump->threads.items[0].pid != vec_last(&dump->threads).pid;
    vec_for_each (stack, &dump->threads) {
        if (!stack->alike_count)
            continue;
        if (stack != dump->threads.items)
            buffer_add_char(&out->text, '\n');
        write_heading(out, stack, names_process);
        if (stack->portrait.blocker.kind != BLOCKER_NONE) {
            buffer_add(&out->text, "  ");
            add_blocker(&out->text, stack);
        }
        write_kernel_frames(out, stack);
        stack_write_frames_text(out, stack);
    }
    vec_for_each (stack, &dump->tasks)
        if (stack->alike_count)
            write_task(out, stack, names_process);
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
    vec_for_each (frame, &stack->portrait.user.frames) {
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
    if (stack->portrait.user.end != UNWIND_COMPLETE)
        buffer_printf(&out->text, "Backtrace stopped: %s\n",
                      unwind_end_reason(stack->portrait.user.end));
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
