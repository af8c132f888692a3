/*
 * A session: one trace from its attach to its last report. It is all that the engine process does.
 */
#pragma once

#include "report/stream.h"
#include "views/options.h"

/*
 * From the front: the command has a signal to handle, which it cannot while a stalled reader holds
 * it back.
 */
#define SIGNAL_DETACH_IF_STALLED SIGUSR2

/* Both take over `out`, and return the exit status. `link` leads to the command
 * (cli/front/command.h). */
int session_run(const struct options *options, struct stream *out, int link);
int session_run_alone(const struct options *options, struct stream *out);
