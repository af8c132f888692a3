/*
 * Clearing what an xtrace that was killed has left in a process: its standby, which may or may not
 * have healed the code yet, and all that the standby's journal lists.
 */
#pragma once

#include <sys/types.h>

struct engine;

/* For a process whose tasks have had their chance to park, before anything is armed in it. */
void leftovers_clear(struct engine *engine, pid_t tid);
