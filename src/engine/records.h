/* Turning one of the agent's records into events. The target may be changing it meanwhile. */
#pragma once

#include "agent/layout.h"

struct task;

/* `available` bytes of the ring follow from `shared`. Returns the record's size, or 0 if corrupt.
 */
size_t records_deliver(struct task *task, const struct record *shared, size_t available);
