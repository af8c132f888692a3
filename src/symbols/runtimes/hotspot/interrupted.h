/*
 * A frame in HotSpot's code that was stopped at any instruction, as by a sample. It may be half
 * built or half gone, and most stubs do not describe theirs at all. So each likely place of the
 * caller is tried in turn, and is taken only if sound frames begin there.
 */
#pragma once

#include "symbols/runtimes/hotspot/vm.h"

enum runtime_step step_from_interrupted(struct vm *vm, struct runtime_walk *walk);
