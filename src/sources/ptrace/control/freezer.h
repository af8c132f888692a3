/*
 * A thread in a frozen cgroup still stops for its tracer, but goes no further once it is resumed.
 * So it can make no syscall for xtrace until it is thawed.
 */
#pragma once

#include "base/types.h"

struct space;
struct task;

/*
 * For a borrowed task that has been resumed. Waits until it has a stop in the queue, unless it
 * falls asleep first, as a frozen one does: then it is interrupted, and this returns true.
 */
bool freezer_interrupt_if_asleep(struct task *task);

/* Marks the space if it is frozen now, until a task of it makes a syscall. Some task of it must be
 * parked. */
void freezer_probe(struct space *space);
