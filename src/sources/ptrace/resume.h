/* Letting a stopped task run on, or go. */
#pragma once

#include "base/types.h"

struct engine;
struct task;

/* Does nothing unless the task is in TASK_STOPPED. */
void resume_task(struct task *task);

/* Resumes tasks whose tamper delay is over. Returns when the next is due. */
uint64_t resume_delayed_tasks(struct engine *engine, uint64_t now);

/* Makes a running task stop soon. */
void interrupt_task(struct task *task);
