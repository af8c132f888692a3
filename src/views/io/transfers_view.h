/*
 * What --stats and --io share: a view that models descriptors, and passes events on to an analysis.
 */
#pragma once

#include "sources/facts/transfers.h"
#include "views/view.h"

struct transfers_view {
    struct view view;
    struct sink sink;
    struct session *session;
    struct transfers *transfers;
    struct sink *analysis;
    unsigned analysis_events;
};

/* `hooks` has the caller's own. It then makes its analysis from `transfers`, and has that fed. */
void transfers_view_init(struct transfers_view *view, struct session *session, struct view hooks);
void transfers_view_feed(struct transfers_view *view, struct sink *analysis, unsigned events);
void transfers_view_deinit(struct transfers_view *view);

/* Selects the syscalls that it `needs`. `name` is the view's. */
bool transfers_view_configure(struct options *options, const char *name,
                              bool (*needs)(const struct abi *abi, uint64_t number),
                              struct error *error);
