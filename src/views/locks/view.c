/* --locks. */
#include "views/locks/lock_calls.h"
#include "views/locks/lock_report.h"
#include "views/path_output.h"

static const double smallest_stack_shown = 1; /* percent of its lock's time */

struct locks_state {
    struct view view;
    struct session *session;
    struct locks *locks;
};

static struct locks_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct locks_state, view);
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
    struct path_report report = {
        .title = "Waiting for locks",
        .type = options->shape.by_callers ? "lock_caller" : "lock",
        .tree = locks_paths(state->locks, period->end),
        .metrics = {[LOCK_ACQUISITIONS] = {"acquisitions", UNIT_COUNT},
                    [LOCK_CONTENDED] = {"contended", UNIT_COUNT},
                    [LOCK_WAIT] = {"wait", UNIT_NANOSECONDS},
                    [LOCK_HELD] = {"held", UNIT_NANOSECONDS},
                    [LOCK_BLOCKING] = {"blocking", UNIT_NANOSECONDS}},
        .weight = LOCK_WAIT,
        .folded_weight = LOCK_WAIT,
        .shape = options->shape,
        .elapsed = period->end - session->start_time,
    };
    if (options->shape.by_callers || !(FORMAT_BIT(options->format) & TEXT_AND_JSON)) {
        path_output_write(session, &report, period);
        if (options->format != FORMAT_PPROF && !options->interval && !has_waits(report.tree))
            sink_notice(session->events, "no thread waited for a lock");
    } else if (options->format == FORMAT_JSON) {
        locks_write_json(session->out, state->locks, &report);
        path_output_notices(session, report.tree);
    } else {
        period_write_heading(session, period);
        locks_write_text(session->out, state->locks, &report);
        path_output_notices(session, report.tree);
    }
    locks_reset(state->locks);
}

static void destroy(struct view *view)
{
    locks_destroy(state_of(view)->locks);
    free(state_of(view));
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct locks_state *state = NEW(struct locks_state);
    state->session = session;
    state->locks = locks_create(session->options->by, session->options->path_limit);
    state->view = (struct view){
        .sink = locks_sink(state->locks),
        .events = CALL_EVENTS | THREAD_EVENTS | EVENT_BIT(EVENT_EXEC),
        .prepare = prepare,
        .report = report,
        .destroy = destroy,
    };
    return &state->view;
}

static bool configure(struct options *options, struct error *error)
{
    if (options->has_selector || call_filter_is_active(&options->filter) || options->histogram)
        return fail(error, "--locks chooses its own calls, and takes no selector, filter or "
                           "--histogram");
    options->engine.merge_by_time = true;
    options->probes.is_default = true;
    return syscall_set_parse(&options->syscalls, LOCK_SYSCALLS, error) &&
           lock_functions_select(&options->probes.functions, error) &&
           path_output_configure(options, smallest_stack_shown, error);
}

const struct view_type locks_view = {
    .name = "--locks",
    .formats = PATH_FORMATS,
    .reports_periods = true,
    .configure = configure,
    .create = create,
};
