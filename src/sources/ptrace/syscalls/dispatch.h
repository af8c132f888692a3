/*
 * Syscall User Dispatch: the kernel turns any syscall made outside the agent into a SIGSYS, which
 * the engine intercepts. So a thread runs with no syscall stops, yet none of its syscalls is
 * missed, wherever it comes from. A byte in the thread's block lets syscalls by while they take
 * stops.
 */
#pragma once

#include "base/types.h"

struct task;

struct dispatch_config {
    uint64_t mode, selector, offset, length;
};

/* Around a remote syscall, which the program's own dispatch would catch. Needs Linux 6.4. */
struct dispatch_config dispatch_suspend_programs(struct task *task);
void dispatch_restore_programs(struct task *task, struct dispatch_config config);

/* Whether the thread could have set up its own, on a kernel that cannot show that. */
bool dispatch_may_be_unseen(struct task *task);

/* For a task with a slot, at a safe point. Returns NULL, or why it cannot be done. */
const char *dispatch_enable(struct task *task);
bool dispatch_disable(struct task *task);
bool dispatch_is_on(const struct task *task);

/*
 * A thread with breakpoints and no agent gets dispatch as a *tripwire*: if the engine vanishes, its
 * next syscall brings it to the standby, before it can block or take over the signal of a trap.
 */
void dispatch_update_tripwire(struct task *task);
/* For a thread that can have neither. As standby_go_without. */
bool dispatch_go_without(struct task *task, const char *obstacle);
/* Dispatch lets a 32-bit vDSO's returns from a handler pass, so those get breakpoints instead. */
void dispatch_cover_returns(struct task *task);
/* Around a call by which the thread sets up dispatch for itself. */
void dispatch_give_way(struct task *task);
void dispatch_after_giving_way(struct task *task, int64_t result);

/* Sets whether syscalls go past dispatch. The task need not be stopped. */
void dispatch_bypass(struct task *task, bool bypass);
bool dispatch_is_bypassed(const struct task *task);
