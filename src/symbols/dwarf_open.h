/*
 * Opens DWARF quickly. Distributions compress debug files, and libdw inflates all of one with zlib
 * before it answers anything, which would be half the time that --stack takes.
 */
#pragma once

#include "symbols/elf_image.h"

#include <elfutils/libdw.h>

/* As dwarf_begin_elf, but without location lists and macros. Call it once for an image. */
Dwarf *dwarf_open_image(const struct elf_image *image);
