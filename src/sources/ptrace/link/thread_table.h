/*
 * For a port with no register to spare (arch/agent.h): the table in which each thread finds its
 * agent block by its thread pointer. A thread that is not listed takes a stop at every hook.
 */
#pragma once

struct task;

/* For a stopped task with a slot: lists it under the thread pointer that it now has, if it can. */
void thread_table_update(struct task *task);

void thread_table_remove(struct task *task);

/* For a forked child, which has none of its parent's threads. */
void thread_table_clear(struct task *task);
