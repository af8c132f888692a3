/* --io. */
#include "views/io/io_output.h"
#include "views/io/machine/machine_io.h"
#include "views/io/transfers_view.h"

struct io_state {
    struct transfers_view base;
    struct io *io;
};

static struct io_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct io_state, base.view);
}

static void stop(struct view *view)
{
    io_sample(state_of(view)->io);
}

static void report(struct view *view, const struct period *period)
{
    struct io_state *state = state_of(view);
    if (!period->is_last)
        io_sample(state->io);
    io_output_write(state->base.session, io_totals(state->io), period);
    io_reset(state->io);
}

static void destroy(struct view *view)
{
    struct io_state *state = state_of(view);
    io_destroy(state->io);
    transfers_view_deinit(&state->base);
    free(state);
}

static struct view *create(struct session *session, struct error *error)
{
    if (session->options->system)
        return machine_io_view_create(session, error);
    struct io_state *state = NEW(struct io_state);
    transfers_view_init(&state->base, session,
                        (struct view){.stop = stop, .report = report, .destroy = destroy});
    state->io = io_create(state->base.transfers, session->options->by, session->events);
    transfers_view_feed(&state->base, io_sink(state->io), IO_EVENTS);
    return &state->base.view;
}

static bool configure(struct options *options, struct error *error)
{
    if (options->by == BY_THREAD || options->by == BY_CALLER)
        return fail(error,
                    "--io splits by process or comm; --profile=io shows threads and callers");
    options->takes_capacities = true;
    return transfers_view_configure(options, "--io",
                                    options->system ? machine_io_needs : transfers_need, error);
}

const struct view_type io_view = {
    .name = "--io",
    .formats = TEXT_AND_JSON,
    .reports_periods = true,
    .takes_system = true,
    .configure = configure,
    .create = create,
};
