/* Turning the agent's records into events. The target may be changing them meanwhile. */
#pragma once

#include "agent/layout.h"

struct task;

/*
 * Delivers the first record, and the later ones that start within `size` bytes and are stamped no
 * later than `tick_limit`. None may reach past `readable`. Returns how many bytes that took, or 0
 * if a record is corrupt.
 */
size_t records_deliver(struct task *task, const void *records, size_t size, size_t readable,
                       uint64_t tick_limit);
