/* Which of a recording's calls the command line selects. */
#pragma once

#include "views/view.h"

/* Whether the command line selects the callee, which is no syscall. */
bool replay_selects(const struct options *options, const struct callee *callee);
bool replay_selects_event(const struct options *options, const char *name);

/*
 * At the end: a notice for each selector that matched none of the callees, and each option that did
 * less than it would in a live trace.
 */
void replay_report_shortfalls(const struct options *options, struct callee *const *callees,
                              size_t callee_count, struct sink *notices);
