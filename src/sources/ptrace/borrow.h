/*
 * Ptrace for the instant of a sample. Between samples the process has no tracer, so a debugger or
 * another xtrace can attach. Use an engine that traces nothing else, and never run it.
 */
#pragma once

#include "sources/ptrace/engine.h"

/* What a process that borrows calls itself. An xtrace that meets such a tracer waits for it. */
#define BORROWER_NAME "xt-sampler"

/* Seizes one thread, without stopping it. Its address space must last until the snapshot. */
bool engine_borrow(struct engine *engine, const struct thread *thread);

/* Sends EVENT_SNAPSHOT for each that is borrowed, and lets it go as soon as it is copied. */
void engine_snapshot_borrowed(struct engine *engine);

/*
 * Only a thread that has stopped can be let go. This frees those that were slow to, and whatever
 * they have begun meanwhile. It does not wait: call it again soon, until it returns true. Call it
 * now and then in any case, as a thread that is killed as it is let go stays with the engine.
 */
bool engine_give_back(struct engine *engine);
