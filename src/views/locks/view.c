#include "views/locks/view.h"

#include "views/explain/deadlocks.h"
#include "views/locks/lock_calls.h"
#include "views/locks/lock_report.h"
#include "views/path_output.h"

static const double smallest_stack_shown = 1; /* percent of its lock's time */

enum {
    DEFAULT_RATE = 99
};

struct locks_state {
    struct view view;
    struct sink sink;
    struct deadlock_finder *deadlocks;
    struct session *session;
    struct locks *locks;
};

static struct locks_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct locks_state, view);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct locks_state *state = CONTAINER_OF(sink, struct locks_state, sink);
    if (EVENT_BIT(event->type) & DEADLOCK_EVENTS)
        sink_send(deadlock_finder_sink(state->deadlocks), event);
    sink_send(locks_sink(state->locks), event);
}

static void write_deadlock(const struct locks_state *state, const struct period *period)
{
    const struct session *session = state->session;
    CLEANUP(jam_deinit)
    struct jam jam = deadlock_finder_conclude(state->deadlocks, period->end - period->start, false);
    struct buffer *text =
        session->format == FORMAT_TEXT ? &session->out->text : &session->messages->text;
    if (session->format == FORMAT_JSON) {
        jam_add_json(&session->out->text, &jam);
    } else if (jam.kind >= JAM_CROSSED) {
        jam_add_sentence(text, &jam);
        buffer_add_char(text, '\n');
        jam_add_lines(text, &jam);
    }
}

static void prepare(struct view *view, struct callee *callee)
{
    locks_prepare(state_of(view)->locks, callee);
}

static bool has_waits(const struct path_tree *tree)
{
    vec_for_each (path, &tree->paths)
        if (path->weights[LOCK_WAIT])
            return true;
    return false;
}

static void report(struct view *view, const struct period *period)
{
    struct locks_state *state = state_of(view);
    struct session *session = state->session;
    const struct options *options = session->options;
    struct path_shape shape = path_output_shape(session, smallest_stack_shown);
    struct path_report report = {
        .title = "Waiting for locks",
        .type = shape.by_callers ? "lock_caller" : "lock",
        .tree = locks_paths(state->locks, period->end),
        .metrics = {[LOCK_ACQUISITIONS] = {"acquisitions", UNIT_COUNT},
                    [LOCK_CONTENDED] = {"contended", UNIT_COUNT},
                    [LOCK_WAIT] = {"wait", UNIT_NANOSECONDS},
                    [LOCK_HELD] = {"held", UNIT_NANOSECONDS},
                    [LOCK_BLOCKING] = {"blocking", UNIT_NANOSECONDS}},
        .weight = LOCK_WAIT,
        .folded_weight = LOCK_WAIT,
        .shape = shape,
        .elapsed = period->end - session->start_time,
    };
    write_deadlock(state, period);
    if (shape.by_callers || !(FORMAT_BIT(session->format) & TEXT_AND_JSON)) {
        path_output_write(session, &report, period);
        if (session->format != FORMAT_PPROF && !options->interval && !has_waits(report.tree))
            sink_notice(session->notices, "no thread waited for a lock");
    } else {
        if (session->format == FORMAT_TEXT)
            period_write_heading(session, period);
        locks_write(session->out, session->format == FORMAT_JSON, state->locks, &report);
        path_output_notices(session, report.tree);
    }
    locks_reset(state->locks);
}

static void destroy(struct view *view)
{
    locks_destroy(state_of(view)->locks);
    deadlock_finder_destroy(state_of(view)->deadlocks);
    free(state_of(view));
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct locks_state *state = NEW(struct locks_state);
    state->session = session;
    state->locks = locks_create(session->options->by, session->options->path_limit);
    state->deadlocks = deadlock_finder_create();
    state->sink.accept = accept_event;
    state->view = (struct view){
        .sink = &state->sink,
        .events =
            CALL_EVENTS | DEADLOCK_EVENTS | EVENT_BIT(EVENT_THREAD_BEGIN) | EVENT_BIT(EVENT_EXEC),
        .prepare = prepare,
        .report = report,
        .destroy = destroy,
    };
    return &state->view;
}

void need_lock_calls(struct needs *needs)
{
    struct call_needs *calls = &needs->calls;
    struct error never;
    syscall_set_parse(&calls->syscalls, LOCK_SYSCALLS, &never);
    lock_functions_select(&calls->probes.functions, &never);
    calls->purpose = "locks";
    calls->probes.is_default = calls->results = calls->durations = calls->in_order = true;
    needs->facts |= FACT_DEBUG_DATA;
}

static void needs(const struct options *options, enum output_format format UNUSED,
                  struct needs *needs)
{
    need_lock_calls(needs);
    need_samples(options, DEFAULT_RATE,
                 (struct sample_needs){
                     .off_cpu = true, .only_counts_cpu = true, .causes = true, .tasks = true},
                 needs);
}

static const struct view_type locks_view = {
    .name = "--locks",
    .examples = "  xtrace --locks --duration 10 -p PID\n      who waits, and who holds\n"
                "  xtrace --locks -o waits.svg ./program\n      the waits, as a flame graph\n",
    .formats = PATH_FORMATS,
    .honours = USE_PATHS | USE_RATE,
    .refusals = REFUSALS(CHOOSES_OWN_CALLS("--locks")),
    .has_title = true,
    .check = path_output_check,
    .needs = needs,
    .create = create,
};

static const struct option_row rows[] = {
    {0, "locks", NULL, "show who waits for locks, and who holds them", .view = &locks_view},
};

OPTION_GROUP(locks_options, "How to show it", rows);
