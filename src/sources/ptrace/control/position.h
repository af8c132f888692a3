/*
 * Where a thread in xtrace's code is, in the program's own terms. No signal handler, stack trace or
 * detached process ever sees a pc in a detour or in the agent.
 */
#pragma once

#include "arch/cpu.h"

struct task;

struct position {
    struct registers registers; /* the program's, with the pc at point.original */
    struct code_point point;
    target_addr locked_block; /* or 0 */
};

/* Changes nothing. Returns false if the task is in the program's own code. */
bool position_locate(struct task *task, struct position *position);

/*
 * Abandons the hook that the task is in, and gives it the registers of `position`. A syscall that
 * the agent had begun is carried on with stops.
 */
void position_abandon_hook(struct task *task, const struct position *position);

/* Does that only if the task has just come out of a syscall in the agent. */
void position_settle(struct task *task);

/* Moves the task into the program's own code. */
void position_evict(struct task *task);

/* At an entry stop with this pc: the program's address just past the syscall. */
target_addr position_at_syscall_entry(struct task *task, target_addr pc);

/* Whether the task, in a space with sites, is in the midst of a hook's work. */
bool position_is_in_hook(struct task *task);
