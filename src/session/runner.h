/* A live session's own state, for the files that run it. */
#pragma once

#include "session/source_set.h"
#include "session/stage.h"
#include "session/untraced.h"

struct runner {
    struct stage stage;
    struct source_context context; /* with the engine and the collector */
    struct perf_scope scope;
    source_set sources;
    struct plan *plan;
    /* In place of an engine; NULL if only --duration or a signal ends the trace. */
    struct lifeline *lifeline;

    struct sink merger, *past_merger;
    uint64_t next_flush; /* of a recording, or TIME_NEVER */
    int signals;         /* a signalfd */
    bool wants_debug_data;
};

static inline struct runner *runner_of(struct session *session)
{
    return CONTAINER_OF(stage_of(session), struct runner, stage);
}

/* For the needs that the views and the sources have now. */
struct plan *runner_make_plan(struct runner *runner);

/* `link` leads to the command, if there is one: see session/handshake.h. */
bool runner_take_targets(struct runner *runner, int link, struct error *error);

/* It may return before the deadline. Returns false once no target is left. */
bool runner_run_until(struct runner *runner, uint64_t deadline);

extern const struct session_requests live_requests;
