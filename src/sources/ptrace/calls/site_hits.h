/* What the agent's hooks do, done from outside for a task that is stopped at a site. */
#pragma once

#include "base/types.h"

struct site;
struct task;

/* Reports the return that has just happened there, if any, and the probe points from `first` on. */
void site_hit_run(struct task *task, struct site *site, size_t first);

/* Marks the first `count` points as reported already, for when the task comes here again. */
void site_hit_expect_repeats(struct task *task, const struct site *site, size_t count);

/* Only watches the returns of the calls that begin there. Says whether any was new. */
bool site_hit_watch_returns(struct task *task, const struct site *site);
