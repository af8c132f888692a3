/* Live text as ltrace writes it. As in live_text.c, a call's line is begun at its entry. */
#include "views/live/live.h"

#include "decode/names.h"
#include "report/escape.h"
#include "views/live/ltrace_notation.h"
#include "views/live/open_calls.h"

#include <inttypes.h>
#include <sys/wait.h>

enum {
    WIDEST_INDENT = 1024,
    GAP_WIDTH = 3,
    MICROSECOND_DIGITS = 6,
};

struct live_ltrace {
    struct live_output output;
    struct live_config config;
    const struct live_format *format;
    struct buffer *out;
    struct open_calls calls;
    struct timestamp_writer stamps;
    uint64_t previous_time;
    size_t thread_count;
    bool awaits_command; /* the exec that starts it is no news */

    /* The call whose line is not ended yet, or NULL; its thread; and how wide that line is. */
    const struct call *unfinished;
    const struct thread *unfinished_thread;
    size_t width;
};

static void end_line_with(struct live_ltrace *live, const char *mark)
{
    if (live->unfinished)
        buffer_add(live->out, mark);
    live->unfinished = NULL;
}

static void break_line(struct live_output *output)
{
    end_line_with(CONTAINER_OF(output, struct live_ltrace, output), " <unfinished ...>\n");
}

static void add_thread(struct live_ltrace *live, pid_t tid)
{
    enum pid_prefix prefix = live->format->pid_prefix;
    if (prefix != PID_COLUMN && !live->format->ltrace.shows_pids && live->thread_count < 2)
        return;
    buffer_add(live->out, prefix == PID_COLUMN ? "" : "[pid ");
    buffer_add_signed(live->out, tid);
    buffer_add(live->out, prefix == PID_COLUMN ? " " : "] ");
}

/* Returns where in the buffer the line starts. */
static size_t begin_line(struct live_ltrace *live, const struct event *event, target_addr address)
{
    const struct live_format *format = live->format;
    break_line(&live->output);
    size_t start = live->out->length;
    add_thread(live, event->thread->tid);
    if (format->shows_gaps) {
        seconds_add(live->out, live->previous_time ? excess(event->time, live->previous_time) : 0,
                    MICROSECOND_DIGITS, GAP_WIDTH);
        buffer_add_char(live->out, ' ');
        live->previous_time = event->time;
    }
    if (format->time_style != TIME_NONE) {
        timestamp_add(live->out, &live->stamps, event->time);
        buffer_add_char(live->out, ' ');
    }
    if (format->shows_addresses)
        buffer_printf(live->out, "[%#" PRIx64 "] ", address);
    return start;
}

static size_t begin_call_line(struct live_ltrace *live, const struct event *event)
{
    size_t start = begin_line(live, event, event->call->caller);
    buffer_add_repeated(
        live->out, ' ',
        min_u64((uint64_t)event->call->depth * live->format->indent, WIDEST_INDENT));
    return start;
}

/* importer->name for a library call, and name@library for a function. */
static void add_title(struct live_ltrace *live, const struct callee *callee)
{
    struct buffer *title = open_calls_title(&live->calls, callee);
    if (!title->length) {
        if (callee->kind == CALL_LIBCALL && live->format->ltrace.shows_importers) {
            escape_text(title, callee->object);
            buffer_add(title, "->");
        }
        ltrace_name(title, callee, live->format->ltrace.demangles);
        if (callee->kind == CALL_FUNCTION && strstr(callee->object, ".so")) {
            buffer_add_char(title, '@');
            escape_text(title, callee->object);
        }
    }
    buffer_add_bytes(live->out, title->data, title->length);
}

static void add_arguments(struct live_ltrace *live, const struct decoded_call *decoded,
                          const struct value *argument)
{
    for (; argument; argument = argument->next) {
        if (argument != decoded->arguments.first)
            buffer_add(live->out, argument->marks & MARK_AMENDS ? " => " : ", ");
        ltrace_value(live->out, argument);
    }
}

static void enter_call(struct live_ltrace *live, const struct event *entry)
{
    const struct decoded_call *decoded = &open_calls_enter(&live->calls, entry)->decoded;
    size_t start = begin_call_line(live, entry);
    add_title(live, entry->call->callee);
    buffer_add_char(live->out, '(');
    add_arguments(live, decoded, decoded->arguments.first);
    live->unfinished = entry->call;
    live->unfinished_thread = entry->thread;
    live->width = live->out->length - start;
}

static void add_result(struct live_ltrace *live, const struct call *call,
                       const struct decoded_call *decoded)
{
    buffer_add_repeated(live->out, ' ',
                        max_u64(excess(live->format->result_column, live->width + 1), 1));
    buffer_add(live->out, "= ");
    if (decoded->result)
        ltrace_value(live->out, decoded->result);
    else if (decoded->error)
        buffer_add_signed(live->out, -decoded->error);
    else
        buffer_add(live->out, "<void>");
    if (live->format->shows_durations) {
        buffer_add(live->out, " <");
        seconds_add(live->out, call->duration, MICROSECOND_DIGITS, 0);
        buffer_add_char(live->out, '>');
    }
}

static void write_return(struct live_ltrace *live, const struct event *exit,
                         const struct decoded_call *decoded)
{
    size_t start = live->out->length;
    if (live->unfinished != exit->call) {
        start = begin_call_line(live, exit);
        live->width = 0;
        buffer_add(live->out, "<... ");
        ltrace_name(live->out, exit->call->callee, live->format->ltrace.demangles);
        buffer_add(live->out, " resumed> ");
    }
    add_arguments(live, decoded,
                  decoded->last_at_entry ? decoded->last_at_entry->next : decoded->arguments.first);
    buffer_add_char(live->out, ')');
    live->width += live->out->length - start;
    add_result(live, exit->call, decoded);
    buffer_add_char(live->out, '\n');
    live->unfinished = NULL;
}

static void exit_call(struct live_ltrace *live, const struct event *exit)
{
    const struct open_call *open = open_calls_exit(&live->calls, exit);
    enum call_outcome outcome = exit->call->outcome;
    if (outcome == CALL_RETURNED)
        write_return(live, exit, &open->decoded);
    else if (live->unfinished == exit->call)
        end_line_with(live,
                      outcome == CALL_DETACHED ? " <unfinished ...>\n" : " <no return ...>\n");
    else
        return;
    if (live->format->stacks)
        call_stack_write_text(live->out, &live->calls.stacks, &open->stack);
}

static void begin_thread_line(struct live_ltrace *live, const struct event *event)
{
    if (live->unfinished_thread == event->thread)
        end_line_with(live, " <no return ...>\n");
    begin_line(live, event, event->registers ? event->registers->pc : UINT64_MAX);
}

static const char *name_of_signal(int signal)
{
    return signal_name(signal) ? signal_name(signal) : "UNKNOWN_SIGNAL";
}

static void write_signal(struct live_ltrace *live, const struct event *event)
{
    int signal = event->signal->si_signo;
    if (live_hides_signal(live->format, signal))
        return;
    begin_thread_line(live, event);
    buffer_printf(live->out, "--- %s (%s) ---\n", name_of_signal(signal), strsignal(signal));
}

static void end_thread(struct live_ltrace *live, const struct event *event)
{
    int status = event->end.status;
    if (event->end.fate == THREAD_EXITED) {
        begin_thread_line(live, event);
        if (WIFEXITED(status))
            buffer_printf(live->out, "+++ exited (status %d) +++\n", WEXITSTATUS(status));
        else
            buffer_printf(live->out, "+++ killed by %s +++\n", name_of_signal(WTERMSIG(status)));
    }
    live->thread_count--;
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct live_ltrace *live = CONTAINER_OF(sink, struct live_ltrace, output.sink);
    if (event->type == EVENT_CALL_ENTER) {
        enter_call(live, event);
    } else if (event->type == EVENT_CALL_EXIT) {
        exit_call(live, event);
    } else if (event->type == EVENT_THREAD_BEGIN) {
        live->thread_count++;
        live->awaits_command |= event->begin.origin == THREAD_STARTED;
    } else if (event->type == EVENT_THREAD_END) {
        end_thread(live, event);
    } else if (event->type == EVENT_SIGNAL) {
        write_signal(live, event);
    } else if (event->type == EVENT_EXEC && live->awaits_command) {
        live->awaits_command = false;
    } else if (event->type == EVENT_EXEC) {
        begin_thread_line(live, event);
        buffer_add(live->out, "--- Called exec() ---\n");
    } else if (event->type == EVENT_SNAPSHOT ||
               (event->type == EVENT_NOTICE && live->config.shares_messages)) {
        break_line(&live->output);
    }
    open_calls_observe(&live->calls, event);
    stream_commit(live->config.out);
}

static void destroy(struct live_output *output)
{
    struct live_ltrace *live = CONTAINER_OF(output, struct live_ltrace, output);
    open_calls_deinit(&live->calls);
    free(live);
}

struct live_output *live_ltrace_create(const struct live_config *config)
{
    const struct live_format *format = config->format;
    struct live_ltrace *live = NEW(struct live_ltrace);
    *live = (struct live_ltrace){
        .output = {.sink = {accept_event}, .break_line = break_line, .destroy = destroy},
        .config = *config,
        .format = format,
        .out = &config->out->text,
        .stamps = {.style = format->time_style, .precision = format->time_precision},
    };
    open_calls_init(&live->calls, format);
    return &live->output;
}
