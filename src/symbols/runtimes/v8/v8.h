/* JavaScript's frames, from the V8 of Node 20, 22 and 24. */
#pragma once

#include "symbols/runtimes/runtime.h"

extern const struct runtime_type v8_runtime;
