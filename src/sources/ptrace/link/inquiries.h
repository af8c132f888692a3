/*
 * Whether a thread may make the agent's inquiries (agent/inquiry.h). Where it may not, the calls
 * that need an answer take stops.
 */
#pragma once

#include "base/types.h"

struct syscall_rule;
struct task;

/* For a stopped task that is being given its block. */
bool inquiries_allow(struct task *task);

/* Has the next call on a socket stop too, if the one just shown has yet to get its peer. */
void inquiries_on_resume(struct task *task);

/* At a syscall's entry: takes the agent out first, if the call may make inquiries unsafe. */
void inquiries_check(struct task *task, const struct syscall_rule *rule, const uint64_t *args);

/* Whether a syscall stop with this pc is for one of them, and not for the program's own call. */
bool inquiry_stopped_at(struct task *task, target_addr pc);
