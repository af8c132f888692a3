/*
 * Teaches the agent to walk stacks, for CAPTURE_CALLERS. A stack that it cannot walk arrives as a
 * copy or as a stop; the engine unwinds that, and publishes a step for each return address in it.
 */
#pragma once

#include "sources/ptrace/calls/calls.h"

struct stack_origin;

/* For the entry of a call that came with registers. */
void walk_steps_learn(struct task *task, const struct call *call, const struct call_scene *scene);
/* Unwinds into `native`. Says whether the agent can now walk all of it, from frame `first` on. */
bool walk_steps_learn_stack(struct task *task, const struct stack_origin *origin, size_t first,
                            struct stack *native);
