/* The steps from a collected tree to the one that a path table lists. Each fills an empty tree. */
#pragma once

#include "report/paths/path_table.h"

/* Replaces each location with the functions inlined there, and merges what is too deep. */
void paths_resolve(struct path_tree *out, const struct path_tree *tree,
                   const struct path_table_config *config);

/* Turns each path round, so that it starts at its innermost function. */
void paths_invert(struct path_tree *out, const struct path_tree *tree,
                  const struct path_table_config *config);
