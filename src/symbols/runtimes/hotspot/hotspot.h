/* Java's frames, thread names and locks, from HotSpot 17, 21 and 25. */
#pragma once

#include "symbols/runtimes/runtime.h"

extern const struct runtime_type hotspot_runtime;
