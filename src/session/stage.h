/*
 * The stage: the views of one run, each with its output, and the bus that brings them events. It
 * does not know where those come from.
 */
#pragma once

#include "base/map.h"
#include "session/destination.h"
#include "session/plan.h"

/* One view, on one output. */
struct act {
    struct session session;
    struct stage *stage;
    const struct view_type *type;
    struct view *view; /* NULL for one that runs alone */
    struct needs needs;
    struct sink notices;
    bool is_titled;
};

struct stage {
    const struct options *options;
    struct destinations *outputs;
    struct stream *messages, standard_error;
    struct stream_owner owner;
    struct router bus;
    /* With a recorder, the bus leads to the sources and to that, which sends to the views. */
    struct recorder *recorder;
    struct router behind_recorder, *to_views;
    struct sink flusher;
    VEC(struct act *) acts;
    struct map said; /* which act gave each notice, since the latest report began */

    uint64_t start_time, period_start;
    bool finished, failed;
    struct error error; /* the first */
};

/* It takes over `outputs`, and writes their headers. */
void stage_init(struct stage *stage, const struct options *options, struct destinations *outputs,
                const struct session_requests *requests, uint64_t start_time);
/* It takes it over. */
void stage_add_recorder(struct stage *stage, struct recorder *recorder);
bool stage_create_views(struct stage *stage, struct error *error);
void stage_destroy_views(struct stage *stage);
/* Shows any error, and returns the exit status. It does not flush. */
int stage_deinit(struct stage *stage);

static inline struct stage *stage_of(struct session *session)
{
    return CONTAINER_OF(session, struct act, session)->stage;
}

/* Each view that has the hook. */
#define stage_for_each_view(view, stage, hook) \
    vec_for_each (act_, &(stage)->acts)        \
        for (struct view *view = (*act_)->view; view && view->hook; view = NULL)

void stage_add_needs(const struct stage *stage, struct needs *needs);
void stage_add_listeners(const struct stage *stage, listener_list *listeners);
/* Makes the bus lead to the plan's listeners, and to no others. */
void stage_follow_plan(struct stage *stage, struct plan *plan);

/* `error` may be NULL. */
void stage_finish(struct stage *stage, const struct error *error);

/* Ends a period. */
void stage_report(struct stage *stage, uint64_t now, bool is_last);

void stage_flush(struct stage *stage);
/* A reader has not taken all of the latest flush. */
bool stage_is_stalled(const struct stage *stage);
/* Drops what waits for a reader, and all that would follow. */
void stage_abandon_output(struct stage *stage);
