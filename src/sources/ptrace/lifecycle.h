/* Tasks beginning and ending: clone, exec, exit, and being let go. */
#pragma once

#include "model/event.h"

struct engine;
struct stop;
struct syscall_rule;
struct task;

void lifecycle_begin(struct task *task, enum thread_origin origin, const struct task *parent);
/* Reports the end and destroys the task. */
void lifecycle_end(struct task *task, enum thread_fate fate);
/*
 * A leader dies last, so its death ends every task left of its process. Killed inside exec, a
 * thread has taken the leader's id, and nothing is heard under its own.
 */
void lifecycle_end_lost_threads(struct engine *engine, const struct stop *death);

void lifecycle_on_clone(struct task *task);
void lifecycle_on_exit_stop(struct task *task);

/* The task that an exec stop is about. It has taken over `tid` if it was not the leader. */
struct task *lifecycle_exec_task(struct engine *engine, pid_t tid);
/* A guest is let go before a setuid program; and first, in case the exec fails, the sites go. */
void lifecycle_check_exec(struct task *task, const struct syscall_rule *rule, const uint64_t *args);
void lifecycle_before_exec(struct task *task);
void lifecycle_on_exec(struct task *task);
void lifecycle_after_exec(struct task *task, bool succeeded);

/* Whether a stopped task is of no more interest, and has nothing of xtrace's in it. */
bool lifecycle_should_release(const struct task *task);
/* Detaches from such a task, and destroys it. */
void lifecycle_release(struct task *task);
/* The first half of that: the task is untraced, and stays known until it is released. */
void lifecycle_let_go(struct task *task);
