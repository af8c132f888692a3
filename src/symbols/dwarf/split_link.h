/*
 * Joins the sections of a split unit to its skeleton, the stub that the linked file keeps.
 *
 * libdw joins only a plain file that it finds itself, at the path in the skeleton, and has no call
 * to hand it one. So the sections are written to a file in memory, and libdw is shown a second
 * skeleton, alike but for the path.
 */
#pragma once

#include "symbols/dwarf/split_parts.h"

#include <elfutils/libdw.h>

/* Fails if `parts` is of another unit. `split` lasts until exit, and needs `parts` no longer. */
bool split_link(Dwarf_Die *skeleton, const struct split_parts *parts, Dwarf_Die *split);

/* The type that a type unit describes, which needs no skeleton. It too lasts until exit. */
bool split_open_type(const struct split_parts *parts, Dwarf_Die *type);
