/* Stops that xtrace itself caused: breakpoints, the agent giving up, and dispatched syscalls. */
#pragma once

#include "base/types.h"

#include <signal.h>

struct task;

/* Handles the signal if it is one of those, and says whether it was. */
bool traps_claim(struct task *task, const siginfo_t *info);

/* The task is back before a site, the first `count` of whose probe points it has already passed. */
void traps_expect_repeats(struct task *task, size_t count);

/* For a fault that is passed on to the program: says so if it happened in xtrace's code. */
void traps_check_for_harm(struct task *task);
