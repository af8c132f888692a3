/* If xtrace itself crashes, it still tries to leave its targets as it found them. */
#pragma once

#include "model/event.h"

struct engine;

/* Takes events and does nothing. */
extern struct sink crash_silent_sink;

/* From now on, a fatal signal detaches this engine first. NULL ends that. */
void crash_guard(struct engine *engine);

/* Acts on such a signal that another process sent. Call it between stops. */
void crash_if_signalled(struct engine *engine);
