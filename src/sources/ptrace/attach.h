/* The steps of an attach that a change of selection repeats. */
#pragma once

#include "sources/ptrace/engine.h"

/* Reading symbols can take a second, and is done before anything is stopped. */
void attach_find_points(struct probe_source *probes, pid_t tid);

/*
 * Seizes every thread that runs in the process's memory, and parks them if anything is selected.
 * If one is refused, nothing will be changed in that memory.
 */
bool attach_gather(struct engine *engine, pid_t pid, struct error *error);
