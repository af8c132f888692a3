/*
 * The command and the engine meet over a socket pair: the engine says who it is, the command allows
 * that process to trace it and says who it is in turn, and then waits for the word to exec. If
 * either fails, the other reads the end of the stream.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* The command's side. */
bool handshake_await_engine(int link);

/* The engine's side. False with an empty message if the command has already said why. */
bool handshake_greet_command(int link, pid_t *command, struct error *error);
void handshake_release_command(int link);
