/* --system --io. */
#include "views/io/io_output.h"
#include "views/io/machine/machine_io.h"

struct machine_io_state {
    struct view view;
    struct session *session;
    struct machine_io *io;
};

static struct machine_io_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct machine_io_state, view);
}

static void report(struct view *view, const struct period *period)
{
    struct machine_io_state *state = state_of(view);
    io_output_write(state->session, machine_io_totals(state->io), period);
    machine_io_reset(state->io);
}

static void destroy(struct view *view)
{
    machine_io_destroy(state_of(view)->io);
    free(state_of(view));
}

struct view *machine_io_view_create(struct session *session, struct error *error)
{
    struct machine_io *io = machine_io_create(session->collector, session->options->by, error);
    if (!io)
        return NULL;
    struct machine_io_state *state = NEW(struct machine_io_state);
    *state = (struct machine_io_state){
        {.sink = machine_io_sink(io),
         .events = MACHINE_IO_EVENTS,
         .report = report,
         .destroy = destroy},
        session,
        io,
    };
    return &state->view;
}
