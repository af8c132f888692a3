/*
 * Seccomp filters that a task has in common with xtrace, as in one container. A process under a
 * filter may read none, but it can try its own.
 */
#pragma once

#include "base/types.h"

#include <sys/types.h>

/*
 * Whether the thread's `count` filters are xtrace's own. Equal counts do not show that: both must
 * have had them from one ancestor, or from the moment that they entered the same container.
 */
bool own_filters_are_those_of(pid_t tid, uint64_t count);

/* Whether xtrace's filters let the caller of this syscall live. They may still make it fail. */
bool own_filters_spare(int number, const uint64_t *args);
