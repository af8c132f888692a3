/*
 * Where a parameter is at a function's entry, by its DWARF location. This is for functions that an
 * optimiser may have taken off the calling convention.
 */
#pragma once

#include "decode/prototypes/dwarf_entry.h"
#include "decode/prototypes/prototype.h"

/* Sets the parameter's place, or replaces its type if it is a constant. */
void dwarf_place_parameter(Dwarf_Die *function, Dwarf_Die *die, target_addr entry,
                           const struct abi *abi, struct parameter *parameter);

/* For a function that keeps agent/go_convention.h. */
void dwarf_place_go_parameter(Dwarf_Die *die, target_addr entry, const struct abi *abi,
                              struct parameter *parameter);

/* True if the parameter stays in one slot of the frame, as every one does in unoptimised code. */
bool dwarf_is_in_frame(Dwarf_Die *die);
