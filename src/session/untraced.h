/*
 * A profile of running processes needs no ptrace, and nor do their counters if xtrace may have
 * tracepoints. Without it, a debugger or another xtrace can attach meanwhile.
 */
#pragma once

#include "session/plan.h"

/* Whether `needs` can be met for these targets with no engine. */
bool can_spare_ptrace(const struct options *options, const struct needs *needs);
