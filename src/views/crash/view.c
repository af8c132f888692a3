#include "views/crash/view.h"

#include "decode/names.h"
#include "views/crash/crash_report.h"
#include "views/live/view.h"

#include <sys/wait.h>

enum {
    MOST_STACKS = 16 /* a test suite or a fuzzer may crash without end */
};

/* The signal that is about to end a process, and where it met it. */
struct last_signal {
    siginfo_t info;
    struct stack_dump dump;
};

/* One that is told only once a view has given the screen back. */
struct held_crash {
    struct thread process;
    struct event end;
    struct last_signal *last; /* or NULL */
};

struct crash_state {
    struct view view;
    struct sink sink;
    struct session *session;
    struct map last_signals; /* by pid */
    VEC(struct held_crash) held;
    unsigned stacks_shown;
    bool has_lines; /* which tell of a death themselves, but not of its stack */
    /* The latest that a handler got. One that reports it and raises it again loses its address. */
    pid_t faulted;
    siginfo_t fault;
};

static void last_signal_destroy(struct last_signal *last)
{
    if (last)
        stack_dump_deinit(&last->dump);
    free(last);
}

static void take_signal(struct crash_state *state, const struct event *event)
{
    const struct thread *thread = event->thread;
    /* A runtime such as Java's handles faults all the time, and those are not worth a stack. */
    if (!event->signal_is_fatal) {
        if (event->signal->si_code > 0 && signal_dumps_core(event->signal->si_signo)) {
            state->faulted = thread->tid;
            state->fault = *event->signal;
        }
        return;
    }
    last_signal_destroy(map_get(&state->last_signals, (uint64_t)thread->pid));
    struct last_signal *last = NEW(struct last_signal);
    map_put(&state->last_signals, (uint64_t)thread->pid, last);
    bool is_raised_again = event->signal->si_code <= 0 && state->faulted == thread->tid &&
                           state->fault.si_signo == event->signal->si_signo;
    last->info = is_raised_again ? state->fault : *event->signal;
    stack_dump_init(&last->dump);
    sink_send(&last->dump.sink, &(struct event){.type = EVENT_SNAPSHOT,
                                                .thread = thread,
                                                .memory = event->memory,
                                                .registers = event->registers,
                                                .stack = event->stack});
}

static void write_crash(struct crash_state *state, const struct event *end,
                        const struct last_signal *last)
{
    struct session *session = state->session;
    struct crash crash = {
        .process = end->thread,
        .signal = WTERMSIG(end->end.status),
        .elapsed = excess(end->time, session->start_time),
    };
    if (last && last->info.si_signo == crash.signal) {
        crash.info = &last->info;
        crash.stack = last->dump.threads.items;
    }
    if (state->has_lines && !crash.stack)
        return;
    enum output_format format =
        session->options->output_separately ? FORMAT_UNSET : session->format;
    if (format == FORMAT_JSON) {
        crash_write_json(session->out, &crash);
        return;
    }
    if (crash.stack && ++state->stacks_shown > MOST_STACKS)
        crash.stack = NULL;
    /* A file of lines stays as strace would write it. */
    crash_write_text(format == FORMAT_TEXT && !state->has_lines ? session->out : session->messages,
                     &crash);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct crash_state *state = CONTAINER_OF(sink, struct crash_state, sink);
    const struct thread *thread = event->thread;
    if (event->type == EVENT_SIGNAL) {
        take_signal(state, event);
    } else if (event->type == EVENT_THREAD_END && thread->tid == thread->pid) {
        struct last_signal *last = map_remove(&state->last_signals, (uint64_t)thread->pid);
        bool is_told = event->end.fate == THREAD_EXITED && WIFSIGNALED(event->end.status) &&
                       death_is_news(state->session, thread->pid, WTERMSIG(event->end.status));
        if (is_told && state->session->options->takes_screen) {
            vec_push(&state->held, (struct held_crash){*thread, *event, last});
            return;
        }
        if (is_told)
            write_crash(state, event, last);
        last_signal_destroy(last);
    }
}

static void report(struct view *view, const struct period *period)
{
    struct crash_state *state = CONTAINER_OF(view, struct crash_state, view);
    if (!period->is_last)
        return;
    vec_for_each (held, &state->held) {
        held->end.thread = &held->process;
        write_crash(state, &held->end, held->last);
    }
}

static void destroy(struct view *view)
{
    struct crash_state *state = CONTAINER_OF(view, struct crash_state, view);
    map_for_each (entry, &state->last_signals)
        last_signal_destroy(entry->value);
    map_deinit(&state->last_signals);
    vec_for_each (held, &state->held)
        last_signal_destroy(held->last);
    vec_deinit(&state->held);
    free(state);
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct crash_state *state = NEW(struct crash_state);
    *state = (struct crash_state){
        .view = {.sink = &state->sink,
                 .events = EVENT_BIT(EVENT_SIGNAL) | EVENT_BIT(EVENT_THREAD_END),
                 .report = report,
                 .destroy = destroy},
        .sink = {accept_event},
        .session = session,
        .has_lines = options_have_view(session->options, &live_view),
    };
    return &state->view;
}

const struct view_type crash_view = {.name = "crashes", .create = create};
