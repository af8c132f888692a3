/*
 * Where the output goes: standard error or output, a file, or a command. The front opens it, so
 * that a failure comes before the target is touched, and so that a pager gets the terminal.
 */
#pragma once

#include "report/stream.h"
#include "views/options.h"

struct destinations {
    struct stream streams[FORMAT_COUNT]; /* one for each of options->outputs */
    size_t count;
    pid_t reader; /* the process of -o '|COMMAND', for the front to wait for; or 0 */
};

bool destinations_open(struct destinations *destinations, const struct options *options,
                       struct error *error);
/* Does not flush. */
void destinations_close(struct destinations *destinations);

/* NULL if none writes to that descriptor. */
struct stream *destinations_find(struct destinations *destinations, int fd);
