/*
 * The front: the process that the user started. It traces nothing. It forks the engine process and
 * the command, relays signals, and ends as the command ended. Whatever kills it, the engine is left
 * to detach in good order.
 */
#pragma once

#include "views/options.h"

/* Returns the exit status, unless the command's death by a signal is to be repeated. */
int front_run(struct options *options);
