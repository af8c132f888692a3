/*
 * /proc may belong to another pid namespace than xtrace's, as after `unshare --pid --fork`. Its
 * numbers then name other processes than those of ptrace do.
 */
#pragma once

#include "base/error.h"

/* If so, mounts the right one, for this process and its later children alone. */
bool own_procfs_ensure(struct error *error);
