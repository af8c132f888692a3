/*
 * A program may go through /proc/self/maps, and lock, seal or advise each mapping there. If xtrace
 * made way for that, the call would fail on the hole that it left. So a call that names just such
 * mappings of xtrace's is made with a length of 0, and succeeds.
 */
#pragma once

#include "base/types.h"

struct syscall_rule;
struct task;

/* Whether this call is one of those. The task's space has sites. */
bool listed_memory_is_named(const struct task *task, const struct syscall_rule *rule,
                            const uint64_t *args);

/* At the two stops of task->syscall. */
void listed_memory_before(struct task *task);
void listed_memory_after(struct task *task);
