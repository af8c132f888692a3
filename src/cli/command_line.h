/* From argv to options that are complete, with any recording that they name. */
#pragma once

#include "views/options.h"

struct command_line {
    int argc;
    char **argv;
};

/* Initialises the options, and parses. Failure is a usage error. */
bool command_line_read(struct command_line line, struct options *options, struct error *error);

/*
 * The same for a replay, which takes over the player. The names of syscalls are then those of the
 * architecture that was recorded.
 */
bool command_line_read_for(struct command_line line, struct player *player, struct options *options,
                           struct error *error);

/* Shows the error, and returns the exit status. */
int refuse_usage(const struct options *options, const struct error *error);

/* --diff. Returns the exit status. */
int compare_recordings(struct command_line line, const struct options *options);
