/* Syscalls that change what the engine relies on: mappings, signals, filters, its own registers. */
#pragma once

#include "base/types.h"

struct syscall_rule;
struct task;

/* Before the entry is reported: begins a retreat if the call would break what xtrace has put in. */
void process_changes_check(struct task *task, const struct syscall_rule *rule,
                           const uint64_t *args);

/*
 * Whether the call must be sent back, to come again. Thunks or jumps may have to go first; or a
 * child that is being forked may get sites that this call would make the engine forget.
 */
bool process_changes_must_wait(struct task *task, const struct syscall_rule *rule,
                               const uint64_t *args);
/* At the exit stop of a call that has been sent back to wait. */
void process_changes_while_waiting(struct task *task);

/* At the two stops of task->syscall. */
void process_changes_before(struct task *task);
void process_changes_after(struct task *task, int64_t result);

/* The flags of a call that makes a thread or a process. */
uint64_t clone_flags_of(struct task *task, const struct syscall_rule *rule, uint64_t first_arg);
