/*
 * Bringing tasks to a common, simple state: parked in the kernel's signal loop, outside any
 * syscall, with no trap in flight. Stops on the way there are handled as usual.
 */
#pragma once

#include "base/types.h"

#include <sys/types.h>

struct engine;
struct task;

void park_request(struct task *task);

/* For a task that was asked to, and has reached such a stop. */
void park_task(struct task *task);

/* Resumes the task, or withdraws the request. */
void unpark_task(struct task *task);

/* Whether it is still to park. A vfork parent cannot while its child is parked, and need not. */
bool park_is_awaited(const struct task *task);

/*
 * Handles stops until every task asked to park has done so or ended, and says whether they have. A
 * thread in uninterruptible sleep may never stop, so this gives up once none has stopped for a
 * while.
 */
bool park_wait(struct engine *engine);
/* As park_wait, but if these few stop promptly, it takes no time for each of the other tasks. */
void park_wait_for_some(struct engine *engine, const pid_t *tids, size_t count);
