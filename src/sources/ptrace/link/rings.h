/* Reading every thread's ring: how often, and in what order. */
#pragma once

#include "base/vec.h"
#include "sources/ptrace/calls/ticks.h"

struct abi_agent;
struct agent_slot;
struct callee;
struct engine;
struct task;

/* A ring being read. */
struct ring_cursor {
    struct task *task;
    uint64_t head, next_ticks;
};

struct expected_callee {
    const struct callee *callee;
    bool is_bare; /* a function whose plan copies nothing */
};

struct rings {
    VEC(struct task *) tasks;            /* those with a slot */
    VEC(struct expected_callee) callees; /* by id: those that a record may name */
    VEC(const struct callee *) tallied;  /* by the number of a leaf function */
    VEC(struct ring_cursor) heap;
    struct tick_clock clock;
    uint64_t hook_cost, quick_hook_cost; /* of one record, to the thread that writes it */
    uint64_t wrapper_cost;  /* what a wrapper that tallies reads for a call that does nothing */
    uint64_t dispatch_cost; /* to each syscall */
    uint64_t drained_at, polled_at, next_poll, next_beat, next_sample;
    bool discard; /* xtrace is crashing, perhaps because of a record */
};

void rings_init(struct rings *rings);
void rings_deinit(struct rings *rings);

/* Measures the hook cost, the first time. */
void rings_calibrate(struct rings *rings, const struct abi_agent *port, bool has_quick_hooks);

void rings_expect_callee(struct engine *engine, const struct callee *callee);

/* Whether its ring is more than half full. */
bool rings_is_filling(struct task *task);

/* Delivers whatever must come before an event of this stopped task. */
void rings_drain_before(struct task *task);
void rings_drain_all(struct engine *engine);
/* Delivers the records of one task that has a slot, stopped or not. */
void rings_drain_one(struct task *task);

/* Gives the thread the room that has been read. */
void rings_publish_tail(struct agent_slot *slot);

/* Drains the rings, advances the beats and takes the samples that are due. Returns when to again.
 */
uint64_t rings_poll(struct engine *engine);
