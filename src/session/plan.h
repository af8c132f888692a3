/*
 * The plan turns what views and sources need into what the engine traces: which syscalls and
 * probes, and what to capture of each. It then leads each event to those that need it.
 */
#pragma once

#include "model/router.h"
#include "sources/source.h"
#include "views/view.h"

/* One of `view` and `source` is set. */
struct listener {
    const struct needs *needs;
    const void *kind; /* listeners of one kind choose the same probes */
    struct view *view;
    struct source *source;
};

typedef VEC(struct listener) listener_list;

/* It copies the list. All that that points to must outlive it. */
struct plan *plan_create(struct session *session, const listener_list *listeners, struct sink *bus);
/* Takes NULL too. */
void plan_destroy(struct plan *plan);

/* Adds each listener, in their order. */
void plan_route(struct plan *plan, struct router *router);

/* The options' own configuration, with the sources, the sink and all that the needs imply. */
struct engine_config plan_engine_config(struct plan *plan);
struct syscall_source *plan_syscalls(struct plan *plan);

/* At the end of a trace: a notice for each pattern that matched nothing. */
void plan_report_unmatched(struct plan *plan);
