/* --snoop. With -c or -C it feeds a summary of its own, which sees none of the calls behind it. */
#include "views/view.h"
#include "base/map.h"
#include "report/line_prefix.h"
#include "sources/perf/machine_snoop.h"
#include "views/snoop/snoop.h"
#include "views/snoop/snoop_calls.h"
#include "views/snoop/snoop_report.h"

enum {
    TITLE_LIMIT = 10000 /* past it, new ones are counted by their kind alone */
};

struct snoop_state {
    struct view view;
    struct sink from_session, to_analysis;
    struct happening_sink happenings;
    struct session *session;
    struct snoop *snoop;
    struct machine_snoop *machine; /* under --system */
    struct live_format line_format;
    struct line_prefix prefix;
    struct view *summary; /* or NULL */
    struct map titles;    /* their callees, by hash */
};

static struct snoop_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct snoop_state, view);
}

static const struct callee *callee_for(struct snoop_state *state, const struct happening *happening)
{
    CLEANUP(buffer_deinit) struct buffer title = {0};
    happening_write_title(&title, happening);
    if (state->titles.count >= TITLE_LIMIT &&
        !map_get(&state->titles, hash_bytes(title.data, title.length)))
        title.length = strlen(snoop_kind_name(happening->kind));
    uint64_t key = hash_bytes(title.data, title.length);
    struct callee *callee = map_get(&state->titles, key);
    if (!callee) {
        callee = callee_create(CALL_EVENT, buffer_text(&title), "kernel", abis[0]);
        map_put(&state->titles, key, callee);
    }
    return callee;
}

static void write_line(struct snoop_state *state, const struct happening *happening)
{
    struct session *session = state->session;
    if (session->options->format == FORMAT_JSON) {
        happening_write_json(&session->out->text, happening, session->start_time);
    } else {
        line_prefix_write(&session->out->text, &state->prefix,
                          &(struct line_origin){happening->thread, happening->time});
        happening_write_text(session->out, happening);
    }
    stream_commit(session->out);
}

static void take_happening(struct happening_sink *sink, const struct happening *happening)
{
    struct snoop_state *state = CONTAINER_OF(sink, struct snoop_state, happenings);
    const struct thread *thread = happening->thread;
    if (state->session->options->snoop.has_lines)
        write_line(state, happening);
    if (state->summary)
        sink_send(state->summary->sink,
                  &(struct event){EVENT_COUNTED, happening->time,
                                  thread->index == UNKNOWN_THREAD_INDEX ? NULL : thread,
                                  .counted = {callee_for(state, happening), 1}});
}

static void pass_to_analysis(struct sink *sink, const struct event *event)
{
    struct snoop_state *state = CONTAINER_OF(sink, struct snoop_state, to_analysis);
    sink_send(snoop_sink(state->snoop), event);
    if (state->summary && (EVENT_BIT(event->type) & THREAD_EVENTS))
        sink_send(state->summary->sink, event);
}

static void take_event(struct sink *sink, const struct event *event)
{
    struct snoop_state *state = CONTAINER_OF(sink, struct snoop_state, from_session);
    sink_send(state->machine ? machine_snoop_calls(state->machine) : &state->to_analysis, event);
}

static void prepare(struct view *view UNUSED, struct callee *callee)
{
    snoop_call_prepare(callee);
}

static bool start(struct view *view, struct error *error)
{
    struct snoop_state *state = state_of(view);
    struct session *session = state->session;
    if (!session->options->system)
        return true;
    state->machine = machine_snoop_create(session->collector, session->options->snoop.kinds,
                                          &state->to_analysis, session->events, error);
    return state->machine != NULL;
}

static void report(struct view *view, const struct period *period)
{
    struct view *summary = state_of(view)->summary;
    if (summary)
        summary->report(summary, period);
}

static void destroy(struct view *view)
{
    struct snoop_state *state = state_of(view);
    if (state->summary)
        state->summary->destroy(state->summary);
    machine_snoop_destroy(state->machine);
    snoop_destroy(state->snoop);
    map_deinit(&state->titles);
    free(state);
}

static struct view *create(struct session *session, struct error *error)
{
    const struct options *options = session->options;
    struct snoop_state *state = NEW(struct snoop_state);
    *state = (struct snoop_state){
        .view = {.sink = &state->from_session,
                 .events = CALL_EVENTS |
                           (options->system
                                ? 0
                                : THREAD_EVENTS | EVENT_BIT(EVENT_SIGNAL) | EVENT_BIT(EVENT_EXEC)),
                 .prepare = prepare,
                 .start = start,
                 .report = report,
                 .destroy = destroy},
        .from_session = {take_event},
        .to_analysis = {pass_to_analysis},
        .happenings = {take_happening},
        .session = session,
        .snoop = snoop_create(&(struct snoop_config){options->snoop.kinds, options->filter,
                                                     &state->happenings, session->collector}),
        .line_format = options->live,
        .summary = options->snoop.has_counts ? summary_view.create(session, error) : NULL,
    };
    state->line_format.pid_prefix = PID_NEVER;
    line_prefix_init(&state->prefix, &state->line_format);
    return &state->view;
}

static bool check_options(const struct options *options, struct error *error)
{
    if (options->has_selector || options->paths.count || options->filters_fds ||
        options->filter.slower || options->histogram || options->by == BY_CALLER ||
        options->live.stacks || options->live.shows_addresses || options->live.shows_numbers)
        return fail(error, "--snoop chooses its own events, and takes no selector, -P, -k, -i, -n, "
                           "--slower, --histogram or --by caller");
    if (!options->snoop.has_counts && (options->interval || options->top || options->by))
        return fail(error, "with --snoop, --interval, --top and --by need -c");
    return true;
}

static bool configure(struct options *options, struct error *error)
{
    unsigned kinds = options->snoop.kinds;
    if (!check_options(options, error))
        return false;
    options->engine.follow_forks = options->engine.merge_by_time = true;
    options->engine.ignores_durations = options->probes.is_default = true;
    if (options->snoop.has_counts && !options->by)
        options->by = BY_COMM;
    CLEANUP(buffer_deinit) struct buffer syscalls = {0};
    /* Under --system a call is told only at its end, which is too late for a sleep. */
    snoop_syscalls_list(options->system ? kinds & ~SNOOP_SLEEP : kinds, &syscalls);
    return (!options->snoop.has_counts || summary_view.configure(options, error)) &&
           (!syscalls.length ||
            syscall_set_parse(&options->syscalls, buffer_text(&syscalls), error)) &&
           (options->system || !(kinds & SNOOP_THREAD) ||
            pattern_list_parse(&options->probes.functions, THREAD_MAKER, PATTERN_FUNCTIONS, error));
}

const struct view_type snoop_view = {
    .name = "--snoop",
    .formats = TEXT_AND_JSON,
    .honours = USE_GAPS | USE_CALLS,
    .reports_periods = true,
    .takes_system = true,
    .configure = configure,
    .create = create,
};
