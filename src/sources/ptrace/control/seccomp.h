/* Whether a task's seccomp filters let xtrace make a syscall in it. A wrong guess could kill it. */
#pragma once

#include "base/vec.h"

#include <linux/filter.h>

struct task;

/* All zeroes means not yet looked at. */
struct seccomp_state {
    bool known;
    bool opaque;    /* it has a filter that cannot be read */
    bool inherited; /* it has just those that xtrace has: see own_filters.h */
    VEC(struct sock_fprog) filters;
};

/* Frees the state; the filters will be read again when next needed. */
void seccomp_forget(struct seccomp_state *state);

bool seccomp_allows(struct task *task, int number, const uint64_t *args, target_addr instruction);

/* False if it is sure that the task has no filter. */
bool seccomp_may_filter(struct task *task);
