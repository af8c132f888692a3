/* Whether a recording has all that a view needs. */
#pragma once

#include "sources/recording/run.h"
#include "views/view.h"

/*
 * Whether -g may choose among the probes of that purpose, as it may among the functions that --tree
 * traced by default. They have no arguments.
 */
bool replay_lends_purpose(const struct options *options, const struct call_needs *calls,
                          const char *purpose);

/* Whether a view with these needs takes every call that is in the recording. */
bool replay_needs_all_calls(const struct options *options, const struct call_needs *calls);

/* The error says what is lacking, and gives the command that would record it. */
bool replay_check_needs(const struct options *options, const struct player *player,
                        struct error *error);
