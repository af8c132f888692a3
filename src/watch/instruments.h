/*
 * What --watch measures with: the analyses that run all along, and the probes of the page that is
 * open, with the analysis that they feed.
 */
#pragma once

#include "model/router.h"
#include "views/view.h"
#include "watch/readings.h"

struct instruments {
    struct readings readings;

    struct session *session;
    bool samples_cpu_stacks;
    struct router router; /* for every event */
    struct sink sample_sorter;
    struct stats stats;

    struct probe_request armed;
    uint64_t regions_due;
    uint64_t cost_checked_at;
    VEC(uint64_t) overheads; /* by thread, as of then */
    unsigned costly_checks;  /* in a row */
};

/* The session must select what PROBES_SYSCALLS does. */
void instruments_init(struct instruments *instruments, struct session *session);
void instruments_deinit(struct instruments *instruments);

/* For each new callee. */
void instruments_prepare(struct instruments *instruments, struct callee *callee);

/* Returns when to call it next. */
uint64_t instruments_tick(struct instruments *instruments, uint64_t now);

/* Returns whether anything changed. Until `is_as_requested`, call it again now and then. */
bool instruments_arm(struct instruments *instruments, struct probe_request request);

/* Before some time is played again: disarms, and forgets the samples. */
void instruments_start_afresh(struct instruments *instruments);

/* Ends a period. Its readings hold until the engine next runs; then call instruments_go_on. */
void instruments_read(struct instruments *instruments, bool needs_regions);
void instruments_go_on(struct instruments *instruments);

/* By the clock of the trace, which in a replay is not the wall clock. */
uint64_t instruments_now(const struct instruments *instruments);
