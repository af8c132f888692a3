/*
 * Taking everything of xtrace's out of an address space: on detach, from a forked child's copy, or
 * because the program is about to do something that sites or the agent cannot live with.
 */
#pragma once

#include "sources/ptrace/task.h"

/* Lowers the space's reach, with a notice, and parks its tasks if anything must be undone. */
void retreat_begin(struct task *task, enum reach reach, const char *reason);

/* Undoes everything, to get out of the program's way, and then arms it afresh. */
void retreat_and_return(struct task *task);

/* The guest is to be let go while it shares the space, so nothing may be armed until it has left.
 */
void retreat_for_guest(struct task *guest);

/* Once no traced process is left in a space, those that only shared it are let go. */
void retreat_if_only_guests(struct space *space, const struct task *leaving);

/* Undoes each retreating space once its tasks have parked, and resumes them. */
void retreat_finish_all(struct engine *engine);

/* A forked child joins its parent's space, as it has a copy of it. This gives it a clean one. */
void retreat_from_fork(struct task *child, const struct task *parent);

/*
 * At a task's first stop. A forked child that has kept its parent's sites may deny access to its
 * memory. They are then forgotten, and its standby takes them out.
 */
void retreat_if_out_of_reach(struct task *task);

/* Undoes a space whose tasks have had their chance to park. */
void retreat_undo(struct space *space);
