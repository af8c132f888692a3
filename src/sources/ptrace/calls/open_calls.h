/* The state behind calls.h. */
#pragma once

#include "agent/go_convention.h"
#include "base/vec.h"
#include "model/call.h"

struct open_call {
    target_addr frame;
    uint64_t net_start;
    struct call call;
};

struct open_calls {
    struct open_call *top;           /* NULL if none is open */
    VEC(struct open_call *) storage; /* the first `depth` are in use */
    size_t depth;
    uint64_t now;  /* the time of the thread's latest event */
    uint64_t owed; /* overhead to charge at the next one */
    /* Addresses on a signal's alternate stack count as lying just below the floor. */
    target_addr signal_stack_base, signal_stack_size, signal_stack_floor;
    target_addr interrupted_sp; /* at the latest signal */
    /* The latest goroutine seen. While it runs, the calls from `goroutine_base` on are its. */
    struct goroutine_place goroutine;
    size_t goroutine_base;
    bool runs_goroutine;
    uint64_t goroutine_seen_at, overhead_when_seen;
    bool pending_stale; /* the agent's list of pending calls needs rewriting */
};
