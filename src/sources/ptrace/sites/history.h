/*
 * The jumps that each file has needed so far, in any process. A process that maps the file later
 * gets them all at once, and so does one that had it already. So a cold site costs one stop in the
 * whole trace, however often the program is executed or forks.
 */
#pragma once

#include "base/map.h"

struct task;

struct history {
    struct map by_file;
    size_t count; /* of jumps, in all files */
};

void history_deinit(struct history *history);

/* A jump at `start` now covers the site at `address`. */
void history_note(struct task *task, target_addr address, target_addr start);

/* Whether history_replay would find anything new. */
bool history_has_news(const struct task *task);

/* Stages the jumps that the task's space lacks. It must be able to take jumps. */
void history_replay(struct task *task);
