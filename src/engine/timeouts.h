/*
 * epoll_wait and its kin fail with EINTR when a thread merely stops. The engine runs them again,
 * and must then give them only the time that remains.
 */
#pragma once

struct task;

/*
 * Before stopping a task whose syscalls are not being followed: finds out how long it has waited.
 */
void timeout_note_sleeper(struct task *task);

/* Changes the timeout argument of the syscall in progress, until timeout_restore. */
void timeout_shorten(struct task *task);
void timeout_restore(struct task *task);

/* As timeout_shorten, for a call that will run again after the engine has left. */
void timeout_shorten_for_good(struct task *task);
