/*
 * Live text. A call's line is begun at its entry, so that a blocked call shows. If anything else is
 * written before it returns, the line is left <unfinished ...> and a later one resumes it. Under a
 * filter that only the exit can decide, nothing is written until then.
 */
#include "views/live/live.h"

#include "decode/names.h"
#include "decode/signature.h"
#include "report/color.h"
#include "report/escape.h"
#include "views/live/hex_dump.h"
#include "views/live/hit_report.h"
#include "views/live/line_prefix.h"
#include "views/live/open_calls.h"
#include "views/live/palette.h"
#include "views/live/short_reads.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    DEEPEST_INDENT = 64 /* levels; past it the depth is written as a number */
};

struct live_text {
    struct live_output output;
    struct live_config config;
    const struct live_format *format;
    struct stream *stream;
    struct text_style style;
    struct palette *palette; /* for strace's colours, in place of the style's; or NULL */
    bool waits_for_exit;
    bool keeps_order;           /* with the output of the program */
    bool announces_in_mid_line; /* as strace does: read(0strace: Process 812 detached */
    size_t thread_count;
    pid_t launcher; /* the command, while it still runs xtrace's code; or 0 */
    struct line_prefix prefix;
    struct open_calls calls;
    struct arena scratch;

    /* The call whose line is not ended yet, or NULL; and how wide that line is. */
    const struct call *unfinished;
    pid_t unfinished_tid;
    size_t width;
    bool was_detached; /* that call, whose line waits for the message that says so */
};

static void add_colored(struct live_text *live, const char *sgr, const char *text)
{
    color_set(&live->stream->text, live->style.color, sgr);
    buffer_add(&live->stream->text, text);
    color_set(&live->stream->text, live->style.color, SGR_RESET);
}

static void end_line(struct live_text *live)
{
    paint_reset(live->palette, &live->stream->text);
    buffer_add_char(&live->stream->text, '\n');
}

static void end_line_with(struct live_text *live, const char *mark)
{
    add_colored(live, SGR_DIM, mark);
    end_line(live);
    live->unfinished = NULL;
    live->was_detached = false;
}

static void break_line(struct live_output *output)
{
    struct live_text *live = CONTAINER_OF(output, struct live_text, output);
    if (live->unfinished)
        end_line_with(live, live->was_detached ? " <detached ...>" : " <unfinished ...>");
}

static size_t width_since(const struct live_text *live, size_t start)
{
    const struct buffer *out = &live->stream->text;
    return live->stream->color ? color_visible_length(out->data + start, out->length - start)
                               : out->length - start;
}

/* Returns where in the buffer the line starts. */
static size_t begin_line(struct live_text *live, const struct line_origin *origin, uint32_t depth)
{
    struct buffer *out = &live->stream->text;
    break_line(&live->output);
    size_t start = out->length;
    line_prefix_write(out, &live->prefix, origin);
    if (live->palette)
        paint_prefix(live->palette, out, start);
    if (depth && live->format->indent && !live->waits_for_exit) {
        buffer_add_repeated(out, ' ', min_u64(depth, DEEPEST_INDENT) * live->format->indent);
        if (depth > DEEPEST_INDENT)
            buffer_printf(out, "[%u] ", depth);
    }
    return start;
}

static struct line_origin origin_of(const struct live_text *live, const struct thread *thread,
                                    uint64_t time)
{
    return (struct line_origin){thread, time, .has_company = live->thread_count > 1};
}

static size_t begin_call_line(struct live_text *live, struct line_origin origin,
                              const struct call *call)
{
    origin.has_number = call->callee->kind == CALL_SYSCALL;
    if (origin.has_number)
        origin.syscall_number = abi_word(call->callee->abi, call->callee->number);
    origin.address = call->caller;
    return begin_line(live, &origin, call->depth);
}

/* For a line that is about no call. */
static void begin_thread_line(struct live_text *live, const struct event *event, const char *fence)
{
    const struct open_thread *thread = open_calls_thread(&live->calls, event->thread);
    bool like_strace = live->format->like_strace;
    struct line_origin origin = origin_of(live, event->thread, event->time);
    origin.has_number = like_strace || thread->latest;
    origin.syscall_number = like_strace ? event->thread->last_syscall : thread->syscall_number;
    origin.address = event->registers                  ? event->registers->pc
                     : event->type == EVENT_CALL_ENTER ? event->call->caller
                                                       : 0;
    begin_line(live, &origin, 0);
    buffer_add(&live->stream->text, fence);
}

static void add_name(struct live_text *live, const struct callee *callee)
{
    struct buffer *name = open_calls_title(&live->calls, callee);
    if (!name->length) {
        color_set(name, live->style.color, callee->kind == CALL_SYSCALL ? SGR_YELLOW : SGR_CYAN);
        escape_text(name, callee->name);
        color_set(name, live->style.color, SGR_RESET);
        paint_name(live->palette, name, 0);
    }
    buffer_add_bytes(&live->stream->text, name->data, name->length);
}

/* strace writes all that it knows at entry, and so may stop in the middle of a struct. */
static void run_ahead(struct live_text *live, struct open_call *open)
{
    struct buffer *out = &live->stream->text;
    size_t end = out->length;
    call_text_opening(out, &open->decoded, &live->style);
    open->written_early = out->length - end;
    open->lacks_brace = open->decoded.opening.keeps_brace;
    out->length -= open->lacks_brace;
}

static void add_exit_arguments(struct live_text *live, const struct open_call *open)
{
    struct buffer *out = &live->stream->text;
    if (open->lacks_brace)
        buffer_add_char(out, '}');
    size_t start = out->length;
    call_text_exit_arguments(out, &open->decoded, &live->style);
    if (open->written_early) {
        size_t rest = excess(out->length - start, open->written_early);
        memmove(out->data + start, out->data + out->length - rest, rest);
        out->length = start + rest;
    }
}

static bool tells_in_mid_line(const struct live_text *live)
{
    return live->config.shares_messages && !live->waits_for_exit;
}

static inline void tell_of_short_reads(struct live_text *live, const struct open_call *open)
{
    struct stream *messages = live->config.messages;
    if (!open->decoded.short_reads || tells_in_mid_line(live))
        return;
    short_reads_add_lines(&messages->text, open->decoded.short_reads, live->config.own_name);
    stream_flush(messages);
}

/* For the arguments from `start` on, once their width has been taken. */
static inline void insert_short_reads(struct live_text *live, const struct open_call *open,
                                      size_t start)
{
    if (open->decoded.short_reads && tells_in_mid_line(live))
        short_reads_insert_lines(&live->stream->text, start, open->decoded.short_reads,
                                 live->config.own_name);
}

static void add_opening(struct live_text *live, struct open_call *open)
{
    struct buffer *out = &live->stream->text;
    size_t start = out->length;
    buffer_add_char(out, '(');
    call_text_entry_arguments(out, &open->decoded, &live->style);
    const struct opening *opening = &open->decoded.opening;
    if ((opening->has_comma || opening->keeps_brace) && live->format->like_strace &&
        open->call->outcome != CALL_RETURNED)
        run_ahead(live, open);
    if (live->palette && strcmp(open->call->callee->name, "ioctl") == 0)
        paint_ioctl_values(live->palette, out, start);
    else
        paint_values(live->palette, out, start);
    paint_reset(live->palette, out);
}

static void write_entry(struct live_text *live, const struct thread *thread, struct open_call *open)
{
    struct line_origin origin = {thread, open->call->start, open->had_company};
    size_t start = begin_call_line(live, origin, open->call);
    add_name(live, open->call->callee);
    add_opening(live, open);
    live->unfinished = open->call;
    live->unfinished_tid = thread->tid;
    live->width = width_since(live, start);
    insert_short_reads(live, open, start);
}

static void write_resumption(struct live_text *live, const struct event *exit,
                             struct open_call *open)
{
    size_t start = begin_call_line(live, origin_of(live, exit->thread, exit->time), exit->call);
    buffer_add(&live->stream->text, "<... ");
    if (live->palette)
        buffer_add(&live->stream->text, exit->call->callee->name);
    else
        add_name(live, exit->call->callee);
    buffer_add(&live->stream->text, " resumed>");
    if (live->format->repeats_arguments)
        add_opening(live, open);
    live->width = width_since(live, start);
}

static void add_tamper_marks(struct live_text *live, unsigned effects)
{
    if (effects & TAMPER_POKED)
        add_colored(live, SGR_RED,
                    effects & TAMPER_RESULT ? " (INJECTED: args, retval)" : " (INJECTED: args)");
    else if (effects & TAMPER_RESULT)
        add_colored(live, SGR_RED, " (INJECTED)");
    if (effects & TAMPER_DELAYED)
        add_colored(live, SGR_RED, " (DELAYED)");
}

static bool is_raw(const struct call *call)
{
    return call->callee->signature && call->callee->signature->options.raw;
}

static void add_result(struct live_text *live, const struct call *call,
                       const struct open_call *open)
{
    struct buffer *out = &live->stream->text;
    const struct live_format *format = live->format;
    buffer_add_repeated(out, ' ', max_u64(excess(format->result_column, live->width), 1));
    buffer_add(out, "= ");
    int error = open->decoded.error;
    if (format->like_strace && is_restart_code(error) && errno_name(error) && is_raw(call))
        buffer_printf(out, "-1 %s (%s)", errno_name(error), strerror(error));
    else
        call_text_result(out, &open->decoded, &live->style);
    if (call->tampered)
        add_tamper_marks(live, call->tampered);
    if (call->lost_result)
        buffer_add(out, " <unavailable>");
    if (call->outcome != CALL_RETURNED && format->marks_outcomes)
        add_colored(live, SGR_DIM, call->outcome == CALL_UNWOUND ? " <unwound>" : " <no return>");
    if (call->outcome == CALL_RETURNED && format->shows_durations) {
        buffer_add(out, " <");
        seconds_add(out, call->duration, format->duration_precision, 0);
        buffer_add_char(out, '>');
    }
}

static void write_ending(struct live_text *live, const struct event *exit,
                         const struct open_call *open)
{
    struct buffer *out = &live->stream->text;
    const struct call *call = exit->call;
    if (call->outcome == CALL_DETACHED) {
        live->unfinished = call;
        live->unfinished_tid = exit->thread->tid;
        live->was_detached = true;
        if (!live->announces_in_mid_line)
            break_line(&live->output);
        return;
    }
    size_t start = out->length;
    if (call->outcome == CALL_RETURNED) {
        add_exit_arguments(live, open);
        paint_values(live->palette, out, start);
    } else if (open->decoded.awaits_arguments && !call->lost_result) {
        add_colored(live, SGR_DIM, " <unfinished ...>");
    }
    live->width += width_since(live, start) + strlen(")");
    insert_short_reads(live, open, start);
    size_t ending = out->length;
    buffer_add_char(out, ')');
    if (call->callee->kind != CALL_USDT)
        add_result(live, call, open);
    paint_ending(live->palette, out, ending);
    end_line(live);
    live->unfinished = NULL;
}

static void note_mode(struct live_text *live, const struct event *event, const char *mode)
{
    struct open_thread *thread = open_calls_thread(&live->calls, event->thread);
    if (thread->mode != mode && !live->format->hides_abi_changes) {
        begin_thread_line(live, event, "[ ");
        buffer_printf(&live->stream->text, "Process PID=%d runs in %s mode. ]", event->thread->tid,
                      mode);
        end_line(live);
    }
    thread->mode = mode;
}

/* A change of ABI is announced once the line of the execve, if there is one, is complete. */
static void note_exec(struct live_text *live, const struct event *event)
{
    struct open_thread *thread = open_calls_thread(&live->calls, event->thread);
    thread->has_new_program = thread->in_syscall;
    /* The stack at its entry was xtrace's own, so it gets the new program's one frame. */
    if (event->thread->tid == live->launcher && thread->in_syscall && live->format->stacks) {
        call_stack_capture(&thread->latest->stack, event, 1);
        thread->latest->stack.end = UNWIND_COMPLETE;
        thread->latest->is_launch = false;
    }
    if (event->thread->tid == live->launcher)
        live->launcher = 0;
    if (!thread->in_syscall)
        note_mode(live, event, abi_mode_name(event->thread->abi, 0));
}

/* The trace may share a terminal or a pipe with what such a call is about to write. */
static bool is_about_to_print(const struct call *call)
{
    uint64_t fd = call->words.integers[0];
    return call->entered_at_stop && (fd == STDOUT_FILENO || fd == STDERR_FILENO) &&
           live_may_print(call->callee);
}

static void enter_call(struct live_text *live, const struct event *entry)
{
    const struct callee *callee = entry->call->callee;
    struct open_call *open = open_calls_enter(&live->calls, entry);
    open->had_company = live->thread_count > 1;
    open->is_begun = !live->waits_for_exit;
    open->written_early = 0;
    open->lacks_brace = false;
    tell_of_short_reads(live, open);
    open->is_launch = entry->thread->tid == live->launcher;
    if (callee->kind == CALL_SYSCALL)
        note_mode(live, entry, abi_mode_name(callee->abi, callee->number));
    if (open->is_begun)
        write_entry(live, entry->thread, open);
    if (live->keeps_order && is_about_to_print(entry->call) && !live->stream->stalled)
        stream_flush(live->stream);
}

static void write_exit(struct live_text *live, const struct event *exit)
{
    const struct call *call = exit->call;
    struct open_call *open = open_calls_exit(&live->calls, exit);
    tell_of_short_reads(live, open);
    if (live->waits_for_exit &&
        !call_filter_keeps(&live->format->filter, call, open->decoded.error))
        return;
    if (!open->is_begun) {
        write_entry(live, exit->thread, open);
    } else if (live->unfinished != call) {
        if (call->outcome == CALL_DETACHED && !live->format->marks_outcomes)
            return;
        write_resumption(live, exit, open);
    }
    write_ending(live, exit, open);
    if (live->config.decode->guest_exits)
        call_text_further_lines(&live->stream->text, &open->decoded, &live->style);
    if (live->config.decode->dumps_buffers && call->callee->kind == CALL_SYSCALL &&
        call->outcome == CALL_RETURNED)
        hex_dump_text(live->stream, exit, live->format);
    if (live->format->stacks && !open->is_launch)
        call_stack_write_text(&live->stream->text, &live->calls.stacks, &open->stack);
}

static void exit_call(struct live_text *live, const struct event *exit)
{
    write_exit(live, exit);
    /* The command's own message about that comes next. */
    if (live->keeps_order && exit->call->error && !live->stream->stalled &&
        strcmp(exit->call->callee->name, "execve") == 0)
        stream_flush(live->stream);
    if (open_calls_thread(&live->calls, exit->thread)->has_new_program)
        note_exec(live, exit);
}

static void add_signal(struct live_text *live, int signal)
{
    if (signal_name(signal))
        add_colored(live, SGR_MAGENTA, signal_name(signal));
    else
        buffer_add_signed(&live->stream->text, signal);
}

static void write_signal(struct live_text *live, const struct event *event)
{
    struct buffer *out = &live->stream->text;
    bool stops = event->type == EVENT_GROUP_STOP;
    int signal = stops ? event->stop_signal : event->signal->si_signo;
    if (live_hides_signal(live->format, signal))
        return;
    begin_thread_line(live, event, stops ? "--- stopped by " : "--- ");
    add_signal(live, signal);
    if (!stops) {
        arena_reset(&live->scratch);
        buffer_add_char(out, ' ');
        size_t start = out->length;
        value_text(out, decode_signal(&live->scratch, event, live->config.decode), &live->style);
        paint_values(live->palette, out, start);
    }
    buffer_add(out, " ---");
    end_line(live);
    if (live->format->stacks && !stops) {
        CLEANUP(stack_deinit) struct stack stack = {0};
        call_stack_capture(&stack, event, live->format->frame_limit);
        call_stack_write_text(out, &live->calls.stacks, &stack);
    }
}

static void change_pid(struct live_output *output, pid_t heir)
{
    struct live_text *live = CONTAINER_OF(output, struct live_text, output);
    if (live->unfinished)
        buffer_printf(&live->stream->text, " <pid changed to %d ...>\n", heir);
    live->unfinished = NULL;
}

/* strace's filter takes the first half of such an execve for a call that was detached. */
static void begin_waiting_exec(struct live_text *live, pid_t tid)
{
    vec_for_each (thread, &live->calls.threads) {
        if (!thread->in_syscall || thread->thread->tid != tid)
            continue;
        thread->latest->is_begun = true;
        if (!(live->format->filter.dropped_statuses & STATUS_DETACHED))
            write_entry(live, thread->thread, thread->latest);
    }
}

static void write_supersession(struct live_text *live, const struct event *event)
{
    struct buffer *out = &live->stream->text;
    if (live->waits_for_exit && live->format->like_strace)
        begin_waiting_exec(live, event->end.successor);
    if (live->unfinished_tid == event->end.successor)
        change_pid(&live->output, event->thread->tid);
    if (!live->format->hides_thread_execs) {
        begin_thread_line(live, event, "+++ ");
        buffer_printf(out, "superseded by execve in pid %d +++", event->end.successor);
        end_line(live);
    }
}

static void write_death(struct live_text *live, const struct event *event, int status)
{
    struct buffer *out = &live->stream->text;
    if (WIFEXITED(status) && !live->format->hides_exits) {
        begin_thread_line(live, event, "+++ ");
        buffer_printf(out, "exited with %d +++", WEXITSTATUS(status));
        end_line(live);
    } else if (WIFSIGNALED(status) && !live_hides_signal(live->format, WTERMSIG(status))) {
        begin_thread_line(live, event, "+++ killed by ");
        add_signal(live, WTERMSIG(status));
        buffer_add(out, WCOREDUMP(status) ? " (core dumped) +++" : " +++");
        end_line(live);
    }
}

static void write_hit(struct live_text *live, const struct event *event)
{
    struct buffer *out = &live->stream->text;
    struct line_origin origin = origin_of(live, event->thread, event->time);
    begin_line(live, &origin, 0);
    add_colored(live, SGR_MAGENTA, event->hit->event->name);
    hit_write_text(out, event->hit, &live->style, &live->scratch);
    buffer_add_char(out, '\n');
}

static void begin_thread(struct live_text *live, const struct event *event)
{
    live->thread_count++;
    if (event->begin.origin == THREAD_STARTED && live->format->like_strace)
        live->launcher = event->thread->tid;
    const struct thread *parent = event->begin.parent;
    struct open_thread *thread = open_calls_thread(&live->calls, event->thread);
    thread->thread = event->thread;
    thread->mode = abi_mode_name(parent ? parent->abi : abis[0], 0);
}

static void make_way_for_detach(struct live_text *live, const struct thread *thread)
{
    if (live->announces_in_mid_line ? live->was_detached && live->unfinished_tid != thread->tid
                                    : live->config.shares_messages)
        break_line(&live->output);
}

static void end_thread(struct live_text *live, const struct event *event)
{
    /* An exec by a thread that is not traced looks like an exit with status 0. */
    bool seems_to_exit = event->end.fate == THREAD_SUPERSEDED && live->format->has_named_threads &&
                         live->thread_count == 1;
    if (event->end.fate == THREAD_EXITED || seems_to_exit)
        write_death(live, event, seems_to_exit ? 0 : event->end.status);
    live->thread_count--;
    if (event->end.fate == THREAD_SUPERSEDED && !seems_to_exit)
        write_supersession(live, event);
    else if (event->end.fate == THREAD_DETACHED)
        make_way_for_detach(live, event->thread);
}

/* strace's messages about tampering come in the middle of the call's line. */
static bool makes_way_for(const struct live_text *live, const char *notice)
{
    return live->config.shares_messages &&
           !(live->announces_in_mid_line && strncmp(notice, "poke_tcb", strlen("poke_tcb")) == 0);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct live_text *live = CONTAINER_OF(sink, struct live_text, output.sink);
    if (event->type == EVENT_CALL_ENTER)
        enter_call(live, event);
    else if (event->type == EVENT_CALL_EXIT)
        exit_call(live, event);
    else if (event->type == EVENT_THREAD_BEGIN)
        begin_thread(live, event);
    else if (event->type == EVENT_THREAD_END)
        end_thread(live, event);
    else if (event->type == EVENT_HIT)
        write_hit(live, event);
    else if (event->type == EVENT_EXEC)
        note_exec(live, event);
    else if (event->type == EVENT_SIGNAL || event->type == EVENT_GROUP_STOP)
        write_signal(live, event);
    else if (event->type == EVENT_SNAPSHOT || (event->type == EVENT_IDLE && live->was_detached) ||
             (event->type == EVENT_NOTICE && makes_way_for(live, event->notice)))
        break_line(&live->output);
    else if (event->type == EVENT_THREAD_EXITING && live->format->flushes_at_exit)
        stream_flush(live->stream);
    open_calls_observe(&live->calls, event);
    stream_commit(live->stream);
}

static void destroy(struct live_output *output)
{
    struct live_text *live = CONTAINER_OF(output, struct live_text, output);
    open_calls_deinit(&live->calls);
    arena_deinit(&live->scratch);
    free(live->palette);
    free(live);
}

struct live_output *live_text_create(const struct live_config *config)
{
    const struct live_format *format = config->format;
    struct live_text *live = NEW(struct live_text);
    *live = (struct live_text){
        .output = {.sink = {accept_event},
                   .break_line = break_line,
                   .change_pid = change_pid,
                   .destroy = destroy},
        .config = *config,
        .format = format,
        .stream = config->out,
        .style = format->style,
        .waits_for_exit = call_filter_is_active(&format->filter),
        .keeps_order = config->shares_messages && !format->marks_outcomes,
        .announces_in_mid_line = config->shares_messages && !format->marks_outcomes &&
                                 !format->stacks && !call_filter_is_active(&format->filter),
    };
    live->style.color = config->out->color && !format->like_strace;
    if (config->out->color && format->like_strace)
        live->palette = palette_create(format->strace_colors);
    line_prefix_init(&live->prefix, format);
    open_calls_init(&live->calls, format);
    return &live->output;
}
