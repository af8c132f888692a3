/*
 * Stopping a thread interrupts its syscall. So does a signal that the program ignores, as the
 * kernel queues those for a tracer. Either way the call must end with the count, and at the time,
 * that it would have had.
 *
 * | The call                                   | How it goes on                                 |
 * |--------------------------------------------|------------------------------------------------|
 * | has a restart code                         | the kernel runs it again                       |
 * | failed with EINTR                          | the same, with a shorter timeout (timeouts.h)  |
 * | is a sleep, and restart_syscall forbidden  | as if it had failed with EINTR                 |
 * | has a count, or a socket's timeout running | the finisher does its remainder (finisher.h)   |
 *
 * Meanwhile its phase is SYSCALL_RESUMING while the task is stopped, and SYSCALL_FINISHING while it
 * runs in the finisher.
 */
#pragma once

#include "base/types.h"

struct task;

/* task->syscall has ended with `result`. If it was only interrupted, prepares for it to go on. */
bool restart_await(struct task *task, int64_t result);

/* First at any stop but a syscall's entry: brings the task out of the finisher, if it is there. */
void restart_on_stop(struct task *task);

/* Last before the task is resumed, or let go. */
void restart_on_resume(struct task *task);
void restart_on_release(struct task *task);
