/* The lock report: a row for each lock, and the stacks that waited for it and held it. */
#pragma once

#include "report/paths/path_report.h"
#include "views/locks/locks.h"

/* `report` has the tree of `locks`. Of its shape, `top` counts locks and `depth` frames. */
void locks_write(struct stream *out, bool is_json, const struct locks *locks,
                 const struct path_report *report);
