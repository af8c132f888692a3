/* --stats. */
#include "views/io/transfers_view.h"
#include "views/stats/stats_report.h"

enum {
    LINES_PER_HEADING = 22
};

struct stats_state {
    struct transfers_view base;
    struct stats *stats;
    uint64_t lines;
};

static struct stats_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct stats_state, base.view);
}

static void stop(struct view *view)
{
    stats_sample(state_of(view)->stats);
}

static void write_line(struct stats_state *state, const struct stats_totals *totals,
                       const struct period *period)
{
    const struct session *session = state->base.session;
    const struct live_format *live = &session->options->live;
    CLEANUP(buffer_deinit) struct buffer stamp = {0};
    if (live->time_style != TIME_NONE)
        timestamp_add(&stamp, &(struct timestamp_writer){live->time_style, live->time_precision},
                      period->end);
    if (state->lines++ % LINES_PER_HEADING == 0)
        stats_write_heading(session->out, stamp.length);
    stats_write_line(session->out, buffer_text(&stamp), totals, period->end - period->start);
}

static void report(struct view *view, const struct period *period)
{
    struct stats_state *state = state_of(view);
    const struct session *session = state->base.session;
    stats_sample(state->stats);
    struct stats_totals totals = stats_take(state->stats);
    uint64_t elapsed = period->end - period->start;
    if (session->options->format == FORMAT_JSON)
        stats_write_json(session->out, &totals, elapsed, period->end - session->start_time);
    else if (session->options->interval)
        write_line(state, &totals, period);
    else
        stats_write_text(session->out, &totals, elapsed);
}

static void destroy(struct view *view)
{
    struct stats_state *state = state_of(view);
    stats_destroy(state->stats);
    transfers_view_deinit(&state->base);
    free(state);
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct stats_state *state = NEW(struct stats_state);
    transfers_view_init(&state->base, session,
                        (struct view){.stop = stop, .report = report, .destroy = destroy});
    state->stats = stats_create(state->base.transfers, session->events);
    transfers_view_feed(&state->base, stats_sink(state->stats), STATS_EVENTS);
    return &state->base.view;
}

static bool configure(struct options *options, struct error *error)
{
    if (options->by || options->top)
        return fail(error, "--stats is one sum of all that is traced, and takes no --by or --top");
    if (!transfers_view_configure(options, "--stats", transfers_need, error))
        return false;
    syscall_set_fill(&options->syscalls);
    options->engine.ignores_durations = true;
    return true;
}

const struct view_type stats_view = {
    .name = "--stats",
    .formats = TEXT_AND_JSON,
    .reports_periods = true,
    .configure = configure,
    .create = create,
};
