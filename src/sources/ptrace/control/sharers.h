/* Which processes run in the same memory, as one made with CLONE_VM does. */
#pragma once

#include "host/procfs.h"

struct space;
struct task;

/* Appends the untraced processes that share the space's memory, or that may. */
void sharers_find(struct space *space, pid_list *sharers);

/* Whether it knows processes by the same ids as xtrace. */
bool shares_pid_namespace(const struct task *task);
