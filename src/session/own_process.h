/* The signals and limits of the process that a session runs in. */
#pragma once

#include "base/error.h"

/*
 * From the front: the command has a signal to handle, which it cannot while a stalled reader holds
 * it back.
 */
#define SIGNAL_DETACH_IF_STALLED SIGUSR2

/* Returns a signalfd for all that could end or steer the trace, or -1. */
int own_process_prepare(bool has_command, struct error *error);
