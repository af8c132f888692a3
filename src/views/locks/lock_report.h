/* The lock report: a row for each lock, and the stacks that waited for it and held it. */
#pragma once

#include "report/paths/path_report.h"
#include "report/sheet.h"
#include "views/locks/locks.h"

/* `report` has the tree of `locks`. Of its shape, `top` counts locks and `depth` frames. */
void locks_write(struct stream *out, bool is_json, const struct locks *locks,
                 const struct path_report *report);

/* `weights` are a path's, by enum lock_metric. Samples tell only how long a lock was waited for. */
void lock_add_figures(struct sheet *sheet, const uint64_t *weights, bool is_sampled);
