/* What a view may ask of a live session. */
#include "base/clock.h"
#include "session/recording.h"
#include "symbols/runtimes/runtimes.h"

static void finish(struct session *session, const struct error *error)
{
    struct runner *runner = runner_of(session);
    stage_finish(&runner->stage, error);
    if (runner->context.engine)
        engine_wake(runner->context.engine);
}

struct snapshots_only {
    struct sink sink;
    struct sink *bus;
};

static void pass_snapshot(struct sink *sink, const struct event *event)
{
    if (event->type == EVENT_SNAPSHOT)
        sink_send(CONTAINER_OF(sink, struct snapshots_only, sink)->bus, event);
}

/* A trace of kernel events alone has no engine, so it borrows one. */
static void portray_untraced(struct session *session)
{
    struct runner *runner = runner_of(session);
    struct snapshots_only only = {{pass_snapshot}, runner->context.events};
    struct engine *engine = engine_create(&(struct engine_config){.sink = &only.sink});
    struct error error;
    vec_for_each (pid, &runner->scope.pids)
        if (!engine_attach(engine, *pid, &error))
            sink_notice(session->notices, "%s", error.message);
    if (session->command && !engine_attach(engine, session->command, &error))
        sink_notice(session->notices, "%s", error.message);
    engine_portray(engine, false);
    engine_destroy(engine);
}

static void snapshot(struct session *session, thread_filter *wanted, void *context)
{
    struct engine *engine = runner_of(session)->context.engine;
    recording_cue(runner_of(session), CUE_ASKED, clock_now());
    if (engine)
        engine_snapshot(engine, wanted, context);
    recording_cue(runner_of(session), CUE_ANSWERED, clock_now());
}

static void portray(struct session *session, bool is_last)
{
    struct engine *engine = runner_of(session)->context.engine;
    recording_cue(runner_of(session), CUE_ASKED, clock_now());
    if (engine)
        engine_portray(engine, is_last);
    else
        portray_untraced(session);
    runtimes_report(session->news);
    recording_cue(runner_of(session), CUE_ANSWERED, clock_now());
}

static void measure_some(struct session *session, bool regions)
{
    vec_for_each (running, &runner_of(session)->sources)
        if (running->source->measure && regions == (running->type == &regions_source))
            running->source->measure(running->source);
}

static void measure(struct session *session)
{
    measure_some(session, false);
}

static void measure_regions(struct session *session)
{
    measure_some(session, true);
}

static void follow_needs(struct runner *runner, const struct needs *needs)
{
    source_set_follow_needs(&runner->sources, needs, runner->context.is_machine);
    source_set_for_each (source, &runner->sources, retune)
        source->retune(source, needs);
}

static void swap_needs(struct needs *a, struct needs *b)
{
    struct needs kept = *a;
    *a = *b;
    *b = kept;
}

/* Has the engine trace what `plan` says, in place of what it does now. */
static bool reselect(struct runner *runner, struct plan *plan)
{
    struct engine_config config = plan_engine_config(plan);
    return engine_reselect(runner->context.engine, &config);
}

static void replan(struct runner *runner, const struct needs *needs)
{
    struct plan *old = runner->plan;
    follow_needs(runner, needs);
    runner->plan = runner_make_plan(runner);
    stage_follow_plan(&runner->stage, runner->plan);
    plan_destroy(old);
}

/* The calls that are running end on the old routes. */
static bool stop_calls(struct runner *runner, struct act *act, struct needs *needs)
{
    struct plan *nothing = plan_create(&act->session, &(listener_list){0}, runner->context.events);
    bool stopped = reselect(runner, nothing);
    plan_destroy(nothing);
    if (stopped) {
        swap_needs(&act->needs, needs);
        replan(runner, &act->needs);
    }
    return stopped;
}

/* The calls that are blocked are entered again, on the new routes. */
static bool start_calls(struct runner *runner, struct act *act, struct needs *needs)
{
    swap_needs(&act->needs, needs);
    replan(runner, &act->needs);
    if (reselect(runner, runner->plan)) {
        plan_report_unmatched(runner->plan);
        return true;
    }
    swap_needs(&act->needs, needs);
    replan(runner, &act->needs);
    return false;
}

static bool change_needs(struct session *session, struct needs *needs)
{
    struct runner *runner = runner_of(session);
    struct act *act = CONTAINER_OF(session, struct act, session);
    bool stops = call_needs_are_empty(&needs->calls);
    bool changed = (stops ? stop_calls : start_calls)(runner, act, needs);
    needs_deinit(needs);
    return changed;
}

static void change_samples(struct session *session, struct sample_needs samples)
{
    struct act *act = CONTAINER_OF(session, struct act, session);
    act->needs.samples = samples;
    source_set_for_each (source, &runner_of(session)->sources, retune)
        source->retune(source, &act->needs);
}

const struct session_requests live_requests = {
    finish, snapshot, portray, measure, measure_regions, change_needs, change_samples};
