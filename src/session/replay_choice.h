/* Which of a recording's calls a view gets, and whether the recording has all that it needs. */
#pragma once

#include "sources/recording/run.h"
#include "views/view.h"

/* Whether the command line selects the callee, which is no syscall. */
bool replay_selects(const struct options *options, const struct callee *callee);
bool replay_selects_event(const struct options *options, const char *name);

/* Whether a view with these needs takes every call that is in the recording. */
bool replay_needs_all_calls(const struct options *options, const struct call_needs *calls);

/*
 * At the end: a notice for each selector that matched none of the callees, and each option that did
 * less than it would in a live trace.
 */
void replay_report_shortfalls(const struct options *options, struct callee *const *callees,
                              size_t callee_count, struct sink *notices);

/* The error says what is lacking, and gives the command that would record it. */
bool replay_check_needs(const struct options *options, const struct player *player,
                        struct error *error);
/* The first thing that is lacking, as a phrase; or NULL. */
const char *replay_lacks(const struct options *options, const struct recorded_run *run,
                         const struct needs *needs);
