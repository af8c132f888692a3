#include "session/replay.h"

#include "base/clock.h"
#include "model/happening.h"
#include "model/hit.h"
#include "session/replay_choice.h"
#include "session/replayer.h"
#include "views/live/view.h"
#include "views/messages/view.h"
#include "views/record/view.h"

#define DAY (UINT64_C(86400) * NS_PER_SECOND)

/* A view that ended the live trace asks again at the same place, and the recording has the rest. */
static void finish(struct session *session, const struct error *error)
{
    const struct view_type *type = CONTAINER_OF(session, struct act, session)->type;
    if (!error && !type->steers && type != &trigger_view)
        return;
    stage_finish(stage_of(session), error);
    player_interrupt(replayer_of(session)->player);
}

static void snapshot(struct session *session, thread_filter *wanted UNUSED, void *context UNUSED)
{
    player_answer(replayer_of(session)->player);
}

static void portray(struct session *session, bool is_last UNUSED)
{
    player_answer(replayer_of(session)->player);
}

static void meet_callee(struct audience *audience, struct callee *callee)
{
    struct replayer *replayer = CONTAINER_OF(audience, struct replayer, audience);
    vec_push(&replayer->callees, callee);
    plan_adopt_callee(replayer->plan, callee);
}

/* Selectors narrow what no sieve sees. */
static bool admits(struct audience *audience, const struct event *event)
{
    struct replayer *replayer = CONTAINER_OF(audience, struct replayer, audience);
    if (event->type == EVENT_NOTICE)
        return !replayer->stage.acts.items[0]->session.path_taker;
    if (event->type == EVENT_HIT)
        return replay_selects_event(replayer->stage.options, event->hit->event->name);
    if (event->type == EVENT_HAPPENING)
        return plan_needs(replayer->plan)->happenings & event->happening->kind;
    return event->type != EVENT_COUNTED || plan_needs_callee(replayer->plan, event->counted.callee);
}

static void plan(struct replayer *replayer)
{
    struct stage *stage = &replayer->stage;
    struct plan *old = replayer->plan;
    listener_list listeners = {0};
    stage_add_listeners(stage, &listeners);
    replayer->plan = plan_create(&stage->acts.items[0]->session, &listeners, &stage->bus.sink);
    vec_deinit(&listeners);
    router_deinit(&stage->bus);
    plan_route(replayer->plan, &stage->bus, &stage->bus);
    plan_destroy(old);
    vec_for_each (callee, &replayer->callees)
        plan_adopt_callee(replayer->plan, *callee);
    replayer->audience =
        (struct audience){&stage->bus.sink, router_types(&stage->bus),
                          options_have_view(stage->options, &live_view), meet_callee, admits};
    player_set_audience(replayer->player, &replayer->audience);
}

/* The recording has the measurements that it has. */
static void measure(struct session *session UNUSED)
{
}

static void change_samples(struct session *session UNUSED, struct sample_needs samples UNUSED)
{
}

static bool change_needs(struct session *session, struct needs *needs)
{
    struct replayer *replayer = replayer_of(session);
    struct act *act = CONTAINER_OF(session, struct act, session);
    player_end_calls(replayer->player, replayer->playback.now);
    needs_deinit(&act->needs);
    act->needs = *needs;
    if (!act->needs.calls.purpose)
        act->needs.calls.purpose = act->type->name;
    plan(replayer);
    player_resume_calls(replayer->player);
    return true;
}

static const struct session_requests replay_requests = {
    finish, snapshot, portray, measure, measure, change_needs, change_samples};

/* A time of day is the first such in the recording, or else the one nearest to it. */
static uint64_t time_of(const struct player *player, struct moment moment, uint64_t otherwise)
{
    const struct recorded_run *run = player_run(player);
    struct address_range span = player_span(player);
    if (moment.kind != MOMENT_OF_DAY)
        return moment.kind == MOMENT_NONE ? otherwise : span.start + moment.time;
    uint64_t local = epoch_time(span.start) + (uint64_t)(int64_t)run->utc_offset * NS_PER_SECOND;
    uint64_t ahead = (moment.time + DAY - local % DAY) % DAY;
    bool is_before = ahead > range_size(span) && ahead - range_size(span) > DAY - ahead;
    return is_before ? excess(span.start, DAY - ahead) : span.start + ahead;
}

static bool choose_times(struct replayer *replayer, struct error *error)
{
    const struct options *options = replayer->stage.options;
    const struct record_settings *settings = record_settings(options);
    const struct recorded_run *run = player_run(replayer->player);
    struct address_range span = player_span(replayer->player);
    replayer->playback.start = max_u64(span.start, time_of(replayer->player, settings->since, 0));
    replayer->until = time_of(replayer->player, settings->until, TIME_NEVER);
    if (options->duration && (options->duration != run->duration || settings->since.kind))
        replayer->until = min_u64(replayer->until, replayer->playback.start + options->duration);
    if (replayer->playback.start > span.end || replayer->until <= replayer->playback.start)
        return fail(error, "nothing was recorded in that time: %s covers %s",
                    player_path(replayer->player), duration_text(range_size(span)).text);
    replayer->playback.end = min_u64(span.end, replayer->until);
    const struct needs *needs = plan_needs(replayer->plan);
    bool is_measured = needs->samples.period || run->has_kernel_selector ||
                       needs->facts & (FACT_TRANSFERS | FACT_DEVICE_USE | FACT_USAGE);
    replayer->timing = options->interval == run->interval ? REPORTS_AS_RECORDED
                       : is_measured                      ? REPORTS_WHEN_MEASURED
                                                          : REPORTS_ON_TIME;
    return true;
}

static void start(struct replayer *replayer)
{
    uint64_t interval = replayer->stage.options->interval;
    if (replayer->has_started)
        return;
    replayer->has_started = true;
    replayer->next_report = interval ? replayer->playback.now + interval : TIME_NEVER;
    stage_for_each_view (view, &replayer->stage, start)
        view->start(view, replayer->playback.now);
}

static void stop(struct replayer *replayer)
{
    start(replayer);
    if (!replayer->has_stopped)
        stage_for_each_view (view, &replayer->stage, stop)
            view->stop(view);
    replayer->has_stopped = true;
}

static void report(struct replayer *replayer)
{
    uint64_t interval = replayer->stage.options->interval;
    if (!interval || replayer->has_stopped)
        return;
    stage_report(&replayer->stage, replayer->playback.now, false);
    replayer->next_report +=
        (1 + excess(replayer->playback.now, replayer->next_report) / interval) * interval;
    stage_flush(&replayer->stage);
}

static void conclude(struct replayer *replayer)
{
    struct stage *stage = &replayer->stage;
    if (replayer->has_concluded)
        return;
    replayer->has_concluded = true;
    stop(replayer);
    player_leave(replayer->player, replayer->playback.now);
    replay_report_shortfalls(stage->options, replayer->callees.items, replayer->callees.count,
                             &stage->bus.sink);
    stage_report(stage, replayer->playback.now, true);
}

static void take_cue(struct replayer *replayer, enum cue cue)
{
    bool is_due = replayer->timing == REPORTS_AS_RECORDED
                      ? cue == CUE_REPORT
                      : replayer->timing == REPORTS_WHEN_MEASURED &&
                            (cue == CUE_REPORT || cue == CUE_MEASURED) &&
                            replayer->playback.now >= replayer->next_report;
    start(replayer);
    if (is_due)
        report(replayer);
    if (cue == CUE_SIGNAL)
        stage_for_each_view (view, &replayer->stage, signalled)
            view->signalled(view, SIGUSR1);
    if (cue == CUE_STOP)
        stop(replayer);
    if (cue == CUE_LAST_REPORT)
        conclude(replayer);
}

static void play_at_once(struct replayer *replayer)
{
    struct player *player = replayer->player;
    struct playback *playback = &replayer->playback;
    while (!replayer->stage.finished && !replayer->has_concluded) {
        bool is_timed = replayer->timing == REPORTS_ON_TIME && replayer->has_started &&
                        !replayer->has_stopped && replayer->next_report < playback->end;
        enum play_status status =
            player_play(player, is_timed ? replayer->next_report : replayer->until);
        if (status == PLAY_CUE) {
            playback->now =
                max_u64(replayer->stage.period_start, min_u64(player_time(player), playback->end));
            take_cue(replayer, player_cue(player));
        } else if (status == PLAY_INTERRUPTED) {
            playback->now = max_u64(playback->now, player_time(player));
        } else if (status == PLAY_DEADLINE && is_timed) {
            playback->now = replayer->next_report;
            report(replayer);
        } else {
            playback->now = playback->end;
            return;
        }
    }
}

static void play(struct replayer *replayer)
{
    const struct recorded_run *run = player_run(replayer->player);
    replayer->playback.now = replayer->playback.start;
    replayer->stage.period_start = max_u64(replayer->playback.start, run->trace_start);
    bool is_paced = replayer->stage.options->takes_screen;
    if (replayer->playback.start > run->start_time || is_paced) {
        player_seek(replayer->player, replayer->playback.start);
        start(replayer);
    }
    (is_paced ? replayer_play_paced : play_at_once)(replayer);
    conclude(replayer);
    if (!replayer->stage.failed && !is_paced)
        player_tell_of_faults(replayer->player);
}

static int replay(const struct options *options, struct destinations *outputs,
                  struct path_taker *taker)
{
    const struct recorded_run *run = player_run(options->player);
    struct replayer replayer = {.player = options->player};
    struct stage *stage = &replayer.stage;
    struct error error;
    stage_init(stage, options, outputs, &replay_requests, run->start_time);
    replayer.playback = (struct playback){run};
    vec_for_each (act, &stage->acts) {
        (*act)->session.command = run->command_pid;
        (*act)->session.path_taker = taker;
        (*act)->session.playback = &replayer.playback;
    }
    if (live_settings(options)->has_string_limit)
        player_cut_strings(replayer.player, options->decode.string_limit);
    bool is_ready = stage_create_views(stage, &error);
    if (is_ready)
        plan(&replayer);
    if (is_ready && choose_times(&replayer, &error))
        play(&replayer);
    else
        stage_finish(stage, &error);
    stage_destroy_views(stage);
    plan_destroy(replayer.plan);
    vec_deinit(&replayer.callees);
    stage_flush(stage);
    return stage_deinit(stage);
}

int replay_run(const struct options *options, struct destinations *outputs)
{
    return replay(options, outputs, NULL);
}

/* Each view runs once, for one text output that goes nowhere. */
int replay_gather(const struct options *options, struct path_taker *taker)
{
    struct output nowhere = {NULL, FORMAT_TEXT};
    struct destinations outputs = {.streams = {{.fd = -1, .failed = true}}, .count = 1};
    struct options once = *options;
    once.outputs = (__typeof__(once.outputs)){&nowhere, 1};
    once.showings = (__typeof__(once.showings)){0};
    once.quiet = QUIET_ALL;
    vec_for_each (view, &options->views)
        vec_push(&once.showings, (struct showing){*view});
    vec_push(&once.showings, (struct showing){&messages_view});
    int status = replay(&once, &outputs, taker);
    vec_deinit(&once.showings);
    return status;
}
