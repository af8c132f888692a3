#include "views/io/view.h"

#include "views/io/io_report.h"

#include <inttypes.h>

struct io_state {
    struct view view;
    struct session *session;
    struct io *io;
};

static struct io_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct io_state, view);
}

static bool knows_device(const struct io_table *table, const char *name)
{
    map_for_each (entry, &table->activity)
        if (strcmp(((const struct device_activity *)entry->value)->device->name, name) == 0)
            return true;
    return false;
}

static void write_notices(struct session *session, const struct io_totals *totals, bool is_last)
{
    if (totals->table->merged_rows)
        sink_notice(session->notices,
                    "there were over %d rows, so %" PRIu64 " small ones were merged; the devices' "
                    "totals are exact",
                    IO_ROW_LIMIT, totals->table->merged_rows);
    if (totals->unlisted_sockets)
        sink_notice(session->notices, "%" PRIu64 " sockets came too fast to look their peers up",
                    totals->unlisted_sockets);
    if (!is_last)
        return;
    vec_for_each (stated, &io_settings(session->options)->capacities)
        if (!knows_device(totals->table, stated->device))
            sink_notice(session->notices, "--capacity: no disk or interface is called %s",
                        stated->device);
}

static void report(struct view *view, const struct period *period)
{
    struct io_state *state = state_of(view);
    struct session *session = state->session;
    const struct options *options = session->options;
    if (options->system)
        io_balance(state->io);
    struct io_report report = {io_totals(state->io),
                               &io_settings(options)->capacities,
                               period->end - period->start,
                               period->end - session->start_time,
                               options->top,
                               options->system};
    if (session->format == FORMAT_TEXT)
        period_write_heading(session, period);
    io_report_write(session->out, session->format == FORMAT_JSON, &report);
    write_notices(session, &report.totals, period->is_last);
    io_reset(state->io);
}

static void destroy(struct view *view)
{
    io_destroy(state_of(view)->io);
    free(state_of(view));
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct io_state *state = NEW(struct io_state);
    state->session = session;
    state->io = io_create(session->options->by);
    state->view = (struct view){
        .sink = io_sink(state->io), .events = IO_EVENTS, .report = report, .destroy = destroy};
    return &state->view;
}

static bool check(const struct options *options, const struct output *output UNUSED,
                  struct error *error)
{
    return (options->by != BY_THREAD && options->by != BY_CALLER) ||
           fail(error, "--io splits by process or comm; --profile=io shows threads and callers");
}

static void needs(const struct options *options, enum output_format format UNUSED,
                  struct needs *needs)
{
    needs->facts = options->system ? FACT_DEVICE_USE : FACT_TRANSFERS | FACT_DEVICES | FACT_USAGE;
    needs->calls.durations = true;
}

const struct view_type io_view = {
    .name = "--io",
    .examples = "  xtrace --io --duration 10 -p PID\n      its files, sockets and devices\n"
                "  xtrace --system --io --interval 1\n      who uses the disk and the network?\n",
    .formats = TEXT_AND_JSON,
    .honours = USE_TOP | USE_BY | USE_INTERVAL | USE_CAPACITY,
    .refusals = REFUSALS(CHOOSES_OWN_CALLS("--io")),
    .has_title = true,
    .takes_system = true,
    .check = check,
    .needs = needs,
    .create = create,
};
