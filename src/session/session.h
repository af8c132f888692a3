/* A session: one trace from its attach to its last report. It is all that the engine process does.
 */
#pragma once

#include "session/destination.h"

/* Both take over `outputs`, and return the exit status. For `link`, see session/handshake.h. */
int session_run(const struct options *options, struct destinations *outputs, int link);
int session_run_alone(const struct options *options, struct destinations *outputs);
