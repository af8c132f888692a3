/* See also object_file_whole_unit, which split_dwarf.c defines. */
#pragma once

#include "base/types.h"

#include <elfutils/libdw.h>

/* For a reference by signature that libdw cannot follow, from a unit that came out of a .dwp. */
bool packaged_type(Dwarf_Attribute *reference, Dwarf_Die *type);
