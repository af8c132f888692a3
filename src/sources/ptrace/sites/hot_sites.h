/*
 * While a thread counts its calls by path, about one call in 4,000 leaves a record, which names its
 * entry and its return. A site that is named again and again is hot, and gets a new detour with the
 * counting hook written into it. That is several times the size, and runs in half the time.
 */
#pragma once

#include "base/types.h"

struct task;

/* The address comes from the target, and may be anything. */
void hot_sites_note(struct task *task, target_addr address);

/* Whether some are waiting for hot_sites_rewrite. */
bool hot_sites_wait(const struct task *task);

/* The space must be able to take jumps. */
void hot_sites_rewrite(struct task *task);
