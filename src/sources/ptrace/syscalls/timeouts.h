/*
 * epoll_wait and its kin fail with EINTR when a thread merely stops. The engine runs them again,
 * and must then give them only the time that remains.
 */
#pragma once

#include "base/types.h"

struct stack_scratch;
struct task;

/*
 * Before stopping a task whose syscall's entry was not seen: finds out how long it has waited.
 */
void timeout_note_sleeper(struct task *task);

/* When the syscall in progress began, if there was neither a stop nor a record at its entry. */
uint64_t timeout_unseen_start(struct task *task);

/* The engine is to run the syscall in progress again, where the kernel would not. */
void timeout_begin_reruns(struct task *task);

/* Gives `args` the time that the syscall in progress has left. Fails if it has no timeout. */
bool timeout_remaining(struct task *task, struct stack_scratch *scratch, uint64_t *args);

/* If the result shows that the syscall in progress has waited out its timeout, that; else 0. */
uint64_t timeout_that_ran_out(struct task *task, int64_t result);

/* Changes the timeout argument of the syscall in progress, until timeout_restore. */
void timeout_shorten(struct task *task);
void timeout_restore(struct task *task);

/*
 * As timeout_shorten, for a call that will run again after the engine has left. Fails if the
 * program might need the register's old value.
 */
bool timeout_shorten_for_good(struct task *task);
