/*
 * Syscalls that run with stops, under a standby.
 *
 * If the engine vanished during one, the thread would come out of it with dispatch bypassed, and
 * perhaps with every signal blocked. So the call returns to one of the standby's stubs, which needs
 * no signal; and if the thread was stopped before the instruction, the stub makes the call too.
 * That makes it safe to show the kernel the program's real mask for the calls that use it.
 *
 * A task goes into its stub as it is resumed, and comes out at its next stop. So the rest of the
 * engine never sees it there.
 */
#pragma once

#include "base/types.h"

struct task;

/* First at each stop. */
void standby_calls_on_stop(struct task *task);

/* The pc that the kernel reported at a syscall's entry, as it would have been with no stub. */
target_addr standby_calls_own_pc(const struct task *task, target_addr pc);

/* Last before the task is resumed. Returns whether its next syscall needs no bypass of dispatch. */
bool standby_calls_on_resume(struct task *task);
/* After that, once its registers and its dispatch are set: drops the trap that it no longer needs.
 */
void standby_calls_commit(struct task *task);

/* The task is taken out of a syscall's hooks. If the call has run, this finishes their work. */
void standby_calls_leave_gate(struct task *task, bool has_run);
