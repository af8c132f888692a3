#include "views/snoop/view.h"

#include "base/map.h"
#include "views/live/line_prefix.h"
#include "views/live/view.h"
#include "views/snoop/snoop_report.h"
#include "views/summary/view.h"

enum {
    TITLE_LIMIT = 10000 /* past it, new ones are counted by their kind alone */
};

struct snoop_state {
    struct view view;
    struct sink sink;
    struct session *session;
    bool has_lines;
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
    if (session->format == FORMAT_JSON) {
        happening_write_json(&session->out->text, happening, session->start_time);
    } else {
        line_prefix_write(&session->out->text, &state->prefix,
                          &(struct line_origin){happening->thread, happening->time});
        happening_write_text(session->out, happening);
    }
    stream_commit(session->out);
}

static void take_happening(struct snoop_state *state, const struct happening *happening)
{
    const struct thread *thread = happening->thread;
    if (state->has_lines)
        write_line(state, happening);
    if (state->summary)
        sink_send(state->summary->sink,
                  &(struct event){EVENT_COUNTED, happening->time,
                                  thread->index == UNKNOWN_THREAD_INDEX ? NULL : thread,
                                  .counted = {callee_for(state, happening), 1}});
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct snoop_state *state = CONTAINER_OF(sink, struct snoop_state, sink);
    if (event->type == EVENT_HAPPENING)
        take_happening(state, event->happening);
    else if (state->summary)
        sink_send(state->summary->sink, event);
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
    map_deinit(&state->titles);
    free(state);
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    const struct options *options = session->options;
    const struct snoop_settings *settings = snoop_settings(options);
    struct snoop_state *state = NEW(struct snoop_state);
    *state = (struct snoop_state){
        .view = {.sink = &state->sink,
                 .events = EVENT_BIT(EVENT_HAPPENING) | (options->system ? 0 : THREAD_EVENTS),
                 .report = report,
                 .destroy = destroy},
        .sink = {accept_event},
        .session = session,
        .has_lines = settings->has_lines,
        .line_format = live_format_of(session),
    };
    if (settings->has_counts)
        state->summary = summary_view_create(session, options->by ? options->by : BY_COMM);
    state->line_format.pid_prefix = PID_NEVER;
    line_prefix_init(&state->prefix, &state->line_format);
    return &state->view;
}

static bool check(const struct options *options, const struct output *output UNUSED,
                  struct error *error)
{
    return options->by != BY_CALLER || !snoop_settings(options)->has_counts ||
           fail(error, "--snoop splits by thread, process or comm, and takes no --by caller");
}

static void needs(const struct options *options, enum output_format format UNUSED,
                  struct needs *needs)
{
    needs->happenings = snoop_settings(options)->kinds;
    needs->happening_filter.dropped_statuses = options->filter.dropped_statuses;
}

const struct view_type snoop_view = {
    .name = "--snoop",
    .examples = "  xtrace --snoop exec make\n      each program that it starts\n"
                "  xtrace --system --snoop kill\n      who sends signals?\n",
    .formats = TEXT_AND_JSON,
    .honours = USE_GAPS | USE_STATUS,
    .refusals = REFUSALS(
        {USE_SELECTORS | USE_FILTERS | USE_HISTOGRAM,
         "--snoop chooses its own events, and takes no selector, -P, --slower or --histogram"},
        {USE_INTERVAL | USE_TOP | USE_BY, "with --snoop, --interval, --top and --by need -c"}),
    .follows_forks = true,
    .takes_system = true,
    .check = check,
    .needs = needs,
    .create = create,
};
