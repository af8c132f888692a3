/* From a sample to a path. */
#pragma once

#include "model/sample.h"
#include "report/paths/path_tree.h"

/*
 * `parent`, then the user stack of an EVENT_SAMPLE, then its syscall or its kernel frames. Where
 * code calls an import that leads to a function of a private name or none, as an IFUNC does, the
 * name that it called is a frame too.
 */
path_id path_extend_by_sample(struct path_tree *tree, path_id parent, const struct event *event);
