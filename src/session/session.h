/* A session: one trace from its attach to its last report. It is all that the engine process does.
 */
#pragma once

#include "session/destination.h"

enum {
    /* The status of a session that went well, and that let go of its command as it was asked to. */
    SESSION_LEFT_COMMAND = 3
};

/* Each takes over `outputs`, and returns the exit status. For `link`, see session/handshake.h. */
int session_run(const struct options *options, struct destinations *outputs, int link);
int session_run_core(const struct options *options, struct destinations *outputs);
int session_run_alone(const struct options *options, struct destinations *outputs);
