/* --stats. */
#include "views/view.h"
#include "views/stats/stats_report.h"

enum {
    LINES_PER_HEADING = 22
};

struct stats_state {
    struct view view;
    struct session *session;
    struct stats stats;
    uint64_t lines;
};

static struct stats_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct stats_state, view);
}

static void write_row(struct stats_state *state, const struct usage *totals,
                      const struct period *period)
{
    const struct session *session = state->session;
    const struct options *options = session->options;
    CLEANUP(buffer_deinit) struct buffer stamp = {0};
    if (options->time_style != TIME_NONE)
        timestamp_add(&stamp,
                      &(struct timestamp_writer){options->time_style, options->time_precision},
                      period->end);
    uint64_t elapsed = period->end - period->start;
    AUTO_SHEET sheet = {session->out, session->format == FORMAT_JSON, .record = "stats",
                        .subject = state->lines++ % LINES_PER_HEADING ? NULL : ""};
    sheet_begin_row(&sheet);
    sheet_words(&sheet, (struct column){.title = "", .width = (int)stamp.length},
                buffer_text(&stamp));
    sheet_amount(&sheet, (struct column){"ts_ns"}, period->end - session->start_time);
    sheet_amount(&sheet, (struct column){"elapsed_ns"}, elapsed);
    stats_add_counters(&sheet, totals, elapsed);
    sheet_end_row(&sheet);
}

static void report(struct view *view, const struct period *period)
{
    struct stats_state *state = state_of(view);
    const struct session *session = state->session;
    struct usage totals = state->stats.totals;
    state->stats.totals = (struct usage){0};
    if (session->format == FORMAT_JSON || session->options->interval)
        write_row(state, &totals, period);
    else
        stats_write_totals(session->out, &totals, period->end - period->start);
}

static void destroy(struct view *view)
{
    free(state_of(view));
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct stats_state *state = NEW(struct stats_state);
    state->session = session;
    stats_init(&state->stats);
    state->view = (struct view){
        .sink = &state->stats.sink, .events = STATS_EVENTS, .report = report, .destroy = destroy};
    return &state->view;
}

static void needs(const struct options *options UNUSED, enum output_format format UNUSED,
                  struct needs *needs)
{
    syscall_set_fill(&needs->calls.syscalls);
    needs->calls.ignores_other_calls = true;
    needs->facts = FACT_TRANSFERS | FACT_USAGE;
}

static const struct view_type stats_view = {
    .name = "--stats",
    .examples = "  xtrace --stats --interval 1 -p PID\n      a line of counters each second\n"
                "  xtrace --stats -f make\n      the totals of a build\n",
    .formats = TEXT_AND_JSON,
    .honours = USE_INTERVAL,
    .refusals = REFUSALS(
        CHOOSES_OWN_CALLS("--stats"),
        {USE_TOP | USE_BY, "--stats is one sum of all that is traced, and takes no --by or --top"}),
    .has_title = true,
    .can_spare_ptrace = true,
    .needs = needs,
    .create = create,
};

static const struct option_row rows[] = {
    {0, "stats", NULL, "show CPU time, faults, switches and other counters", .view = &stats_view},
};

OPTION_GROUP(stats_options, "Counters and I/O", rows);
