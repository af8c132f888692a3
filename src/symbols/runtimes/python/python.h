/* CPython, whose frames lie on the heap. Each call of its loop runs one or more of them. */
#pragma once

#include "symbols/runtimes/runtime.h"

extern const struct runtime_type python_runtime;
