/* What the agent costs a thread, measured by running the real hooks in xtrace's own process. */
#pragma once

#include "arch/agent.h"
#include "sources/ptrace/calls/ticks.h"

enum rehearsal {
    REHEARSE_HOOKS,
    REHEARSE_QUICK_HOOKS,
    REHEARSE_WRAPPER,
};

/*
 * The nanoseconds between the entry and the return of a function that does nothing; 0 if unknown.
 */
uint64_t hook_cost_measure(const struct abi_agent *port, struct tick_clock *clock,
                           enum rehearsal kind);

/* The nanoseconds that Syscall User Dispatch adds to a syscall which it lets by. */
uint64_t hook_cost_of_dispatch(const struct tick_clock *clock);
