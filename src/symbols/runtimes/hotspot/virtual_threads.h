/*
 * A virtual thread that waits has its frames *frozen* into a list of *chunks* on the heap. When it
 * runs again it gets back only the innermost few, which return to a *barrier* that fetches more.
 */
#pragma once

#include "symbols/runtimes/hotspot/vm.h"

/* For a walk at the barrier: adds the frozen frames, and goes on with the carrier thread's own. */
enum runtime_step step_through_frozen_frames(struct vm *vm, struct runtime_walk *walk);

/* Reads whatever of the heap that step would. */
void read_frozen_frames_ahead(struct vm *vm, const struct stack_origin *origin);
