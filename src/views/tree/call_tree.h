/*
 * The call tree: every call, by its path. A call is counted when it starts, and its time when it
 * ends or a report is due, so a call that spans periods gives each its share.
 */
#pragma once

#include "model/call_filter.h"
#include "report/paths/path_tree.h"

enum call_tree_metric {
    TREE_CALLS,
    TREE_TIME,
    TREE_RESOLUTION, /* of its time: see views/resolution.h */
};

struct call_tree_config {
    enum split_by by;
    /* A call that it drops leaves its time to its caller. Calls are then counted when they end. */
    struct call_filter filter;
    size_t path_limit;
    bool sees_all; /* every function and library call of the main executable is traced */
};

struct call_tree *call_tree_create(const struct call_tree_config *config);
void call_tree_destroy(struct call_tree *tree);

/* It wants call, count, thread, exec and snapshot events. */
struct sink *call_tree_sink(struct call_tree *tree);

/* Whether a snapshot would tell it anything. Take one after the attach, and before each report. */
bool call_tree_wants_snapshot(void *tree, const struct thread *thread);

/* Brings the running calls up to `now`. The result is valid until the next event. */
const struct path_tree *call_tree_paths(struct call_tree *tree, uint64_t now);

/* Begins a new period. */
void call_tree_reset(struct call_tree *tree);
