/* Which processes run in the same memory, as one made with CLONE_VM does. */
#pragma once

#include "host/procfs.h"

struct space;

/* Appends the untraced processes that share the space's memory, or that may. */
void sharers_find(struct space *space, pid_list *sharers);
