#include "session/session.h"

#include "base/clock.h"
#include "decode/operands.h"
#include "session/debug_download.h"
#include "session/handshake.h"
#include "session/own_process.h"
#include "session/recording.h"
#include "sources/perf/lifeline.h"
#include "symbols/runtimes/runtimes.h"

#include <sys/signalfd.h>
#include <unistd.h>

static struct session *first_session(const struct runner *runner)
{
    return &runner->stage.acts.items[0]->session;
}

static void source_failed(struct source_context *context, const struct error *error)
{
    session_fail(first_session(CONTAINER_OF(context, struct runner, context)), error);
}

/* Puts the collector's events among the engine's, in order of time. */
static void merge_with_collector(struct sink *sink, const struct event *event)
{
    struct runner *runner = CONTAINER_OF(sink, struct runner, merger);
    collector_catch_up(runner->context.collector, event->time);
    sink_send(runner->past_merger, event);
}

static void runner_init(struct runner *runner, const struct options *options,
                        struct destinations *outputs)
{
    *runner = (struct runner){
        .context = {.events = &runner->stage.bus.sink,
                    .scope = &runner->scope,
                    .is_machine = options->system,
                    .follows_forks = options->engine.follow_forks,
                    .by = options->by,
                    .kernel_events = &options->events,
                    .kernel_functions = &options->kfuncs,
                    .give_up = source_failed},
        .scope.own = {getpid(), options->daemon ? getpid() : getppid()},
        .merger = {merge_with_collector},
        .next_flush = TIME_NEVER,
        .signals = -1,
    };
    stage_init(&runner->stage, options, outputs, &live_requests, clock_now());
    runner->context.collector = collector_create(&runner->scope, runner->context.events);
}

/* Returns true if a signal asks for the end. */
static bool take_signals(struct runner *runner)
{
    struct stage *stage = &runner->stage;
    bool ends = false;
    for (struct signalfd_siginfo info; read(runner->signals, &info, sizeof info) > 0;) {
        int signal = (int)info.ssi_signo;
        if (signal == SIGNAL_DETACH_IF_STALLED) {
            ends |= stage_is_stalled(stage);
        } else if (signal == SIGXCPU || signal == SIGPROF) {
            error_set(&stage->error, 0,
                      "the trace ends here: xtrace has reached its limit on CPU time");
            ends = stage->failed = true;
        } else if (signal != SIGUSR1 && signal != SIGWINCH) {
            ends = true;
        } else if (!stage->finished) {
            if (signal == SIGUSR1)
                recording_cue(runner, CUE_SIGNAL, clock_now());
            stage_for_each_view (view, stage, signalled)
                view->signalled(view, signal);
        }
    }
    return ends;
}

/* Nothing is traced any more, so a reader may take its time, until the user asks again. */
static void drain(struct runner *runner)
{
    struct stage *stage = &runner->stage;
    stage->owner.deadline = TIME_NEVER;
    for (stage_flush(stage); stage_is_stalled(stage); stage_flush(stage))
        if (take_signals(runner))
            stage_abandon_output(stage);
}

static int runner_deinit(struct runner *runner)
{
    /* First, as a source may remove an event that it made. */
    collector_destroy(runner->context.collector);
    stage_destroy_views(&runner->stage);
    plan_destroy(runner->plan);
    source_set_destroy(&runner->sources);
    drain(runner);
    lifeline_destroy(runner->lifeline);
    vec_deinit(&runner->scope.pids);
    return stage_deinit(&runner->stage);
}

struct plan *runner_make_plan(struct runner *runner)
{
    listener_list listeners = {0};
    source_set_add_listeners(&runner->sources, &listeners);
    stage_add_listeners(&runner->stage, &listeners);
    struct plan *plan = plan_create(first_session(runner), &listeners, runner->context.events);
    vec_deinit(&listeners);
    return plan;
}

/* Returns what the views need, together. */
static struct needs prepare_for_views(struct runner *runner)
{
    struct needs needs = {0};
    stage_add_needs(&runner->stage, &needs);
    stage_for_each_view (view, &runner->stage, region_guide)
        runner->context.region_guide = view->region_guide;
    runner->wants_debug_data = needs.facts & FACT_DEBUG_DATA;
    if (runner->wants_debug_data)
        download_debug_data(first_session(runner));
    return needs;
}

static bool create_sources(struct runner *runner, struct error *error)
{
    const struct options *options = runner->stage.options;
    struct needs needs = prepare_for_views(runner);
    runner->context.spares_ptrace = !options->without_engine && can_spare_ptrace(options, &needs);
    runner->context.is_untraced = options->without_engine || runner->context.spares_ptrace;
    if (!source_set_create(&runner->sources, &runner->context, &needs, error))
        return false;
    runner->plan = runner_make_plan(runner);
    runner->context.syscalls = plan_syscalls(runner->plan);
    stage_follow_plan(&runner->stage, runner->plan);
    if (runner->context.is_untraced)
        return true;
    struct engine_config config = plan_engine_config(runner->plan);
    if (options->has_kernel_selector && config.merge_by_time) {
        runner->past_merger = config.sink;
        config.sink = &runner->merger;
    }
    runner->context.engine = engine_create(&config);
    return true;
}

static bool start(struct runner *runner, struct error *error)
{
    /* Only now, as the lifeline is of the command alone. */
    runner->scope.is_machine = runner->context.is_machine;
    source_set_for_each (source, &runner->sources, start)
        if (!source->start(source, error))
            return false;
    if (!collector_start(runner->context.collector, error))
        return false;
    if (runner->scope.may_miss_threads)
        sink_notice(runner->context.events, "threads began faster than xtrace could attach, so the "
                                            "kernel events of some may be missed");
    uint64_t now = clock_now();
    recording_begin(runner, now);
    stage_for_each_view (view, &runner->stage, start)
        view->start(view, now);
    return true;
}

static void report(struct runner *runner, uint64_t now, bool is_last)
{
    collector_flush(runner->context.collector);
    if (!runner->stage.acts.items[0]->type->steers)
        source_set_for_each (source, &runner->sources, measure)
            source->measure(source);
    recording_cue(runner, is_last ? CUE_LAST_REPORT : CUE_REPORT, now);
    stage_report(&runner->stage, now, is_last);
}

static void trace(struct runner *runner)
{
    struct stage *stage = &runner->stage;
    const struct options *options = stage->options;
    uint64_t now = clock_now();
    uint64_t next_report = options->interval ? now + options->interval : TIME_NEVER;
    uint64_t end = stage->owner.deadline = options->duration ? now + options->duration : TIME_NEVER;

    while (!stage->finished) {
        if (!runner_run_until(runner, min_u64(end, next_report)))
            break;
        now = clock_now();
        if (take_signals(runner) || now >= end)
            break;
        if (now >= next_report) {
            report(runner, now, false);
            next_report += (1 + (now - next_report) / options->interval) * options->interval;
        }
        stage_flush(stage);
    }
    stage->finished = true;
}

static void conclude(struct runner *runner)
{
    struct source_context *context = &runner->context;
    runner->stage.owner.deadline = 0; /* no reader may hold up the detach */
    collector_drain(context->collector);
    recording_cue(runner, CUE_STOP, clock_now());
    stage_for_each_view (view, &runner->stage, stop)
        view->stop(view);
    source_set_for_each (source, &runner->sources, stop)
        source->stop(source);
    uint64_t end = clock_now();
    collector_stop(context->collector);
    if (context->engine) {
        engine_detach(context->engine);
        plan_report_unmatched(runner->plan);
    }
    if (descriptors_refused_by())
        sink_notice(context->events,
                    "the descriptors of %d could not be named or matched to paths: it is not "
                    "dumpable; run with sudo",
                    descriptors_refused_by());
    runtimes_report(context->events);
    report(runner, end, true);
    source_set_for_each (source, &runner->sources, finish) {
        stage_flush(&runner->stage);
        source->finish(source);
    }
    recording_finish(runner);
    /* The whole machine's files would be too many. */
    if (runner->wants_debug_data && !runner->scope.is_machine) {
        stage_flush(&runner->stage);
        download_missed_debug_data(first_session(runner));
    }
    if (context->engine && engine_harmed_target(context->engine))
        stage_finish(&runner->stage, &(struct error){.message = "a target died in xtrace's code"});
}

int session_run(const struct options *options, struct destinations *outputs, int link)
{
    struct runner runner;
    struct error error;
    runner_init(&runner, options, outputs);
    runner.signals = runner.stage.owner.wake_fd = own_process_prepare(options->command, &error);
    if (runner.signals >= 0 && recording_create(&runner, &error) &&
        stage_create_views(&runner.stage, &error) && create_sources(&runner, &error) &&
        runner_take_targets(&runner, link, &error) && start(&runner, &error)) {
        if (options->command)
            handshake_release_command(link);
        stage_flush(&runner.stage); /* a JSON header tells its reader that the trace has begun */
        trace(&runner);
        conclude(&runner);
    } else {
        stage_finish(&runner.stage, &error);
        router_deinit(&runner.stage.bus); /* the detach is no news */
        if (options->command)
            close(link);
    }
    drain(&runner); /* now, as under --seccomp-bpf the engine lasts as long as the command */
    struct engine *engine = runner.context.engine;
    runner.context.engine = NULL;
    bool has_left = engine && engine_has_left_command(engine);
    engine_destroy(engine);
    int status = runner_deinit(&runner);
    return status == EXIT_SUCCESS && has_left ? SESSION_LEFT_COMMAND : status;
}

int session_run_alone(const struct options *options, struct destinations *outputs)
{
    struct runner runner;
    struct error error;
    runner_init(&runner, options, outputs);
    struct act *act = runner.stage.acts.items[0];
    bool is_ready = stage_create_views(&runner.stage, &error);
    if (is_ready)
        prepare_for_views(&runner);
    if (!is_ready || !act->type->run_alone(&act->session, &error))
        stage_finish(&runner.stage, &error);
    return runner_deinit(&runner);
}
