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

/* Adds each listener, in their order. The two may be one. */
void plan_route(struct plan *plan, struct router *to_sources, struct router *to_views);

/* Of all the listeners, together. */
const struct needs *plan_needs(const struct plan *plan);
/* The purpose of each set of probes that a listener chooses; NULL past the last. */
const char *plan_purpose(const struct plan *plan, size_t index);
/* Whether calls may come counted by their paths. */
bool plan_counts_paths(const struct plan *plan);

/* In a replay, callees come from the recording. Each must be adopted before its first call. */
void plan_adopt_callee(struct plan *plan, struct callee *callee);
bool plan_needs_callee(const struct plan *plan, const struct callee *callee);

/* The options' own configuration, with the sources, the sink and all that the needs imply. */
struct engine_config plan_engine_config(struct plan *plan);
struct syscall_source *plan_syscalls(struct plan *plan);

/* At the end of a trace: a notice for each pattern that matched nothing. */
void plan_report_unmatched(struct plan *plan);
