/*
 * Where the output goes: standard error or output, a file, or a command. The front opens it, so
 * that a failure comes before the target is touched, and so that a pager gets the terminal.
 */
#pragma once

#include "report/stream.h"
#include "views/options.h"

/* `*reader` is the process of -o '|COMMAND', for the caller to wait for; otherwise 0. */
bool destination_open(const struct options *options, struct stream *out, pid_t *reader,
                      struct error *error);

/* Begins a stream of JSON. Does nothing for other formats. */
void destination_write_header(const struct options *options, struct stream *out,
                              uint64_t start_time);
