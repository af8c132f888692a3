/*
 * Giving a thread its real return address back, in the middle of a wrapped call
 * (sources/ptrace/sites/wrapping.h). The call then goes on as any other, and a site at the caller
 * sees it return.
 */
#pragma once

#include "arch/code.h"

struct position;
struct task;

/* For a position in a wrapper: corrects the pc and the stack pointer. */
void wraps_locate(struct task *task, struct position *position);

/* The task has been given the registers of a position in a wrapper. */
void wraps_leave_wrapper(struct task *task, const struct code_point *point);

/*
 * Whether a task whose hook gave up at this point should run it again, as its ring may only have
 * been full. Handling the call as a stop would make a site of its caller, which slows every later
 * one.
 */
bool wraps_try_again(struct task *task, const struct code_point *point);

/* Does nothing unless the task is inside a wrapped call, and outside its wrapper. */
void wraps_unwrap(struct task *task);

/* The same in a copy of the task's stack, which begins at `base`. */
void wraps_mend_stack(struct task *task, target_addr base, uint8_t *copy, size_t size);

/* For a task past the entry hook of a wrapped site: makes the call, but for the pc that it returns.
 */
target_addr wraps_enter_callee(struct task *task, const struct code_point *point);
