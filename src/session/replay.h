/* A session whose source is a recording: `options->player`. */
#pragma once

#include "session/destination.h"

/* It takes over `outputs`, and returns the exit status. */
int replay_run(const struct options *options, struct destinations *outputs);

struct path_taker;

/* For --diff. The views write nothing, and what the recorded run had to say is left out. */
int replay_gather(const struct options *options, struct path_taker *taker);
