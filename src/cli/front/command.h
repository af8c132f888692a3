/* Starting the command. Its process is xtrace's child, and inherits all that xtrace was given. */
#pragma once

#include "views/options.h"

/* Sets options->program, searching PATH as a shell does. error->code is ENOENT if there is none. */
bool command_find(struct options *options, struct error *error);

/* `link` leads to the engine: see session/handshake.h. */
_Noreturn void command_run(const struct options *options, int link);

/* The exit status for a command that could not be found or run. */
int command_failure_status(const struct options *options, const struct error *error);

/* UID:GID, as -u takes them. */
bool parse_ids(const char *text, unsigned *uid, unsigned *gid);

/* The start of its command line, interned; or NULL. */
const char *command_of_process(pid_t pid);
