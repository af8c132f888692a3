/*
 * What is left to do of a syscall that the kernel will not restart as it was: one that had moved
 * some of its data, or that waits on a socket or a terminal with a timeout.
 *
 * Each function is about task->syscall. `done` is the count that the call has so far.
 */
#pragma once

#include "base/types.h"

struct finisher_plan;
struct syscall_rule;
struct task;

/*
 * Whether the call, left alone, would have gone on after `done`. `interrupted` says that a stop or
 * a signal is known to have come during it.
 */
bool remainder_exists(struct task *task, int64_t done, bool interrupted);

/* Whether a call with these arguments waits on a socket or terminal that has a timeout. */
bool remainder_has_timeout(struct task *task, const struct syscall_rule *rule,
                           const uint64_t *args);

/*
 * Adds the steps that complete the call. Fails if there is no need, as a restart does as well.
 * `is_ready` says that its descriptor has just been waited for.
 */
bool remainder_plan(struct task *task, int64_t done, bool is_ready, struct finisher_plan *plan);

/*
 * The same for a read that the kernel would restart, but with all of a terminal's VTIME again. Its
 * first step is the wait, unless `is_ready`.
 */
bool remainder_plan_terminal(struct task *task, bool is_ready, struct finisher_plan *plan);
