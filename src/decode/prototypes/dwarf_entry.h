/* Small readers for DWARF entries, which come from the target and may be anything. */
#pragma once

#include "base/types.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define die_for_each_child(child, parent)                                              \
    for (Dwarf_Die child, *more_ = dwarf_child(parent, &child) ? NULL : &child; more_; \
         more_ = dwarf_siblingof(&child, &child) ? NULL : &child)

/* These follow abstract origins and specifications. An attribute that is absent gives 0. */
uint64_t die_number(Dwarf_Die *die, unsigned attribute);
bool die_flag(Dwarf_Die *die, unsigned attribute);
/* Safe to print, and kept until exit; or NULL. */
const char *die_name(Dwarf_Die *die);

/* The entry's type, less typedefs and qualifiers. False for void. */
bool die_type(Dwarf_Die *die, Dwarf_Die *type);
