/*
 * Starting the command. Its process is xtrace's child, and inherits all that xtrace was given.
 *
 * It and the engine meet over a socket pair: the engine says who it is, the command allows that
 * process to trace it and says who it is in turn, and then waits for the word to exec. If either
 * fails, the other reads the end of the stream.
 */
#pragma once

#include "views/options.h"

/* Sets options->program, searching PATH as a shell does. error->code is ENOENT if there is none. */
bool command_find(struct options *options, struct error *error);

/* The command's side. */
_Noreturn void command_run(const struct options *options, int link);

/* The engine's side. False with an empty message if the command has already said why. */
bool command_greet(int link, pid_t *command, struct error *error);
void command_release(int link);
