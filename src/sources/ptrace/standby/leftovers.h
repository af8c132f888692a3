/*
 * Clearing what an xtrace that was killed has left in a process: its standby, which may or may not
 * have healed the code yet, and all that the standby's journal lists.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct engine;
struct task;

/* For a process whose tasks have had their chance to park, before anything is armed in it. */
void leftovers_clear(struct engine *engine, pid_t tid);

/* Whether the syscall that the task is entering is the old standby's, and not the program's. */
bool leftovers_make_syscall(struct task *task);
