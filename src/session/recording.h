/* --record, for a live session. Without that option, each of these does nothing. */
#pragma once

#include "session/runner.h"
#include "sources/recording/stored.h"

/* Before the views are made. */
bool recording_create(struct runner *runner, struct error *error);
/* Once the targets are traced. */
void recording_begin(struct runner *runner, uint64_t now);
/* Just before the views are called, so that a replay can call them at the same place. */
void recording_cue(struct runner *runner, enum cue cue, uint64_t time);
/* At `runner->next_flush`. */
void recording_flush(struct runner *runner);
void recording_finish(struct runner *runner);
