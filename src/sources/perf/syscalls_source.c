/* Syscalls under --system, which come from the kernel's tracepoints. */
#include "sources/perf/machine_syscalls.h"
#include "sources/source.h"

struct syscalls_state {
    struct source source;
    struct source_context *context;
    struct machine_syscalls *syscalls;
};

static bool start(struct source *source, struct error *error)
{
    struct syscalls_state *state = CONTAINER_OF(source, struct syscalls_state, source);
    struct source_context *context = state->context;
    state->syscalls =
        machine_syscalls_create(context->collector, context->syscalls, context->events, error);
    return state->syscalls != NULL;
}

static void destroy(struct source *source)
{
    struct syscalls_state *state = CONTAINER_OF(source, struct syscalls_state, source);
    machine_syscalls_destroy(state->syscalls);
    free(state);
}

static struct source *create(struct source_context *context, const struct needs *needs UNUSED,
                             struct error *error UNUSED)
{
    struct syscalls_state *state = NEW(struct syscalls_state);
    *state = (struct syscalls_state){{.start = start, .destroy = destroy}, context};
    return &state->source;
}

static bool is_needed(const struct needs *needs, const struct source_context *context)
{
    return context->is_machine && !syscall_set_is_empty(&needs->calls.syscalls);
}

const struct source_type machine_syscalls_source = {.is_needed = is_needed, .create = create};
