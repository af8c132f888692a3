/*
 * What --watch measures with: the analyses that run all along, and the probes of the page that is
 * open, with the analysis that they feed.
 */
#pragma once

#include "model/router.h"
#include "views/sampling.h"
#include "watch/readings.h"

struct instruments {
    struct readings readings;
    struct sink sink; /* for every event */
    struct view view; /* only its `prepare` is used, for each new callee */

    struct session *session;
    struct sampling sampling;
    bool samples_cpu_stacks;
    struct router router;
    struct sink sample_sorter;
    struct transfers *transfers;
    struct stats *stats;

    struct probe_request armed;
    struct watch_selection *selection; /* NULL at first, when the session's own is in use */

    uint64_t regions_due;
    uint64_t cost_checked_at;
    VEC(uint64_t) overheads; /* by thread, as of then */
    unsigned costly_checks;  /* in a row */
};

/* The session must select what PROBES_SYSCALLS does. */
void instruments_init(struct instruments *instruments, struct session *session);
void instruments_deinit(struct instruments *instruments);

bool instruments_start(struct instruments *instruments, struct error *error);
void instruments_stop(struct instruments *instruments);
/* Returns when to call it next. */
uint64_t instruments_tick(struct instruments *instruments, uint64_t now);

/* Returns whether anything changed. Until `is_as_requested`, call it again now and then. */
bool instruments_arm(struct instruments *instruments, struct probe_request request);

/* Ends a period. Its readings hold until the engine next runs; then call instruments_go_on. */
void instruments_read(struct instruments *instruments, bool needs_regions);
void instruments_go_on(struct instruments *instruments);
