/* The path of a call's stack. A stack that the agent has walked before costs one look-up. */
#pragma once

#include "base/map.h"
#include "report/paths/path_tree.h"

/* All zeroes is an empty one. It serves one tree. */
struct stack_paths {
    struct map by_hash;
};

void stack_paths_deinit(struct stack_paths *known);

/* As path_extend_by_stack, for the entry of a call that has CAPTURE_CALLERS or CAPTURE_STACK. */
path_id stack_paths_extend(struct stack_paths *known, struct path_tree *tree, path_id parent,
                           const struct event *entry);
