/* Works out from a process's mappings which files it runs, where each lies, and which is its
 * program. */
#pragma once

#include "symbols/address_space.h"

struct mapping_list;

/*
 * Gives the space new lists of modules and of executable ranges. `before` is a copy of it that
 * takes over the old lists. From `unchanged` up, those stand in for mappings that `list` lacks.
 */
void module_list_fill(struct address_space *space, const struct address_space *before,
                      const struct mapping_list *list, target_addr unchanged);

/* Whether the address lies between the module's segments, where something else may be mapped. */
bool module_has_hole_at(const struct module *module, target_addr address);
