/*
 * Code and data on a file system that a traced thread may be serving (host/served_mounts.h).
 *
 * A child of the engine's copies each such library, and brings in its pages. Meanwhile only the
 * thread that mapped it is held, and the engine goes on handling the stops of the others.
 */
#pragma once

#include "base/types.h"

#include <sys/types.h>

struct engine;
struct task;

/* The task has mapped code within this range. Starts to copy the files that need it. */
void served_files_fetch(struct task *task, struct address_range range);

/* Before a process is attached. It waits for the copies, but not for long. */
void served_files_fetch_before_attach(struct engine *engine, pid_t tid);

/* For a task that is about to be resumed. If it has a copy to wait for, holds it and says so. */
bool served_files_hold(struct task *task);

/* How many of these bytes can be touched without asking such a file system for a page. */
size_t served_files_reachable(const struct task *task, target_addr address, size_t size);
