/*
 * Tells when a scope's threads have all ended, without tracing them: each inherits an idle perf
 * event, and the kernel hangs up an event when its last copy has gone.
 */
#pragma once

#include "model/event.h"
#include "sources/perf/perf_scope.h"

struct lifeline *lifeline_create(struct perf_scope *scope, struct error *error);
/* Takes NULL too. */
void lifeline_destroy(struct lifeline *lifeline);

/* Ask again when this is readable. */
int lifeline_fd(const struct lifeline *lifeline);
bool lifeline_has_ended(struct lifeline *lifeline);

/* Once it has ended. The kernel also takes away the events of a process that gains privilege. */
void lifeline_tell_survivors(const struct perf_scope *scope, struct sink *notices);
