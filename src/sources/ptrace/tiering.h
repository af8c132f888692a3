/*
 * When to arm, when to bring in the agent, and which sites become jumps.
 *
 * A stop should be rare from the first instruction. So PLT stubs become jumps as they are armed,
 * and any other site at its first hit, along with its neighbours (sources/ptrace/sites/returns.h)
 * and in every process that maps the same file (sources/ptrace/sites/history.h). Each function
 * needs the task to be at a safe point.
 */
#pragma once

#include "base/types.h"

struct site;
struct space;
struct syscall_rule;
struct task;

/* Before the task resumes: arms new modules, and gives it a slot if its space has the agent. */
void tiering_prepare(struct task *task);

/* After attaching: arms the space through one of its parked tasks. */
void tiering_arm_parked(struct space *space);

/* The task has stopped at this site; or has finished task->syscall with a stop. */
void tiering_note_trap(struct task *task, struct site *site);
void tiering_note_syscall(struct task *task);

/* At a syscall's entry: whether it should be put off until the agent has been brought in. */
bool tiering_must_precede(struct task *task, const struct syscall_rule *rule, const uint64_t *args);

/* Dispatch has caught the syscall at the task's pc. If it can, this sends the task to the agent. */
void tiering_note_dispatch(struct task *task);

void tiering_note_new_return(struct task *task, struct site *site);
