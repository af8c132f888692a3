/* What xtrace says in its own voice, and the statuses that it ends with. */
#pragma once

#include "report/stream.h"
#include "views/options.h"

enum {
    EXIT_USAGE = 2,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* Appends "xtrace: TEXT\n". The text may hold the target's. */
void add_message(struct buffer *out, const struct options *options, const char *text);

/* To standard error, at once. */
void show_error(const struct options *options, const struct error *error);

/* As stream_open, but it fails in the words of the personality. */
bool output_open(struct stream *out, const char *path, const struct options *options,
                 struct error *error);
