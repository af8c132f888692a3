/* Syscalls under --system: a view that shows nothing, and feeds the others. */
#include "sources/perf/machine_syscalls.h"
#include "views/view.h"

struct syscalls_state {
    struct view view;
    struct session *session;
    struct machine_syscalls *syscalls;
};

static bool start(struct view *view, struct error *error)
{
    struct syscalls_state *state = CONTAINER_OF(view, struct syscalls_state, view);
    struct session *session = state->session;
    state->syscalls =
        machine_syscalls_create(session->collector, session->syscalls, session->events, error);
    return state->syscalls != NULL;
}

static void destroy(struct view *view)
{
    struct syscalls_state *state = CONTAINER_OF(view, struct syscalls_state, view);
    machine_syscalls_destroy(state->syscalls);
    free(state);
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct syscalls_state *state = NEW(struct syscalls_state);
    *state = (struct syscalls_state){{.start = start, .destroy = destroy}, session};
    return &state->view;
}

const struct view_type machine_syscalls_source = {.name = "--system", .create = create};
