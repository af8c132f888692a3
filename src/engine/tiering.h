/*
 * When to arm, when to bring in the agent, and which sites become jumps. As in a JIT, only what is
 * hot pays for the move. Each function needs the task to be at a safe point.
 */
#pragma once

struct site;
struct space;
struct task;

/* Before the task resumes: arms new modules, and gives it a slot if its space has the agent. */
void tiering_prepare(struct task *task);

/* After attaching: arms the space through one of its parked tasks. */
void tiering_arm_parked(struct space *space);

/* The task has stopped at this site; or has finished task->syscall with a stop. */
void tiering_note_trap(struct task *task, struct site *site);
void tiering_note_syscall(struct task *task);

void tiering_note_new_return(struct task *task, struct site *site);
