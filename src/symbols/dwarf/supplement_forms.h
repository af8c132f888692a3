/*
 * `dwz -5` refers to the file of shared DWARF by DW_FORM_ref_sup4, which elfutils 0.188 takes for a
 * reference within the same file. GNU's older form is laid out alike, and is followed rightly.
 */
#pragma once

#include "symbols/elf/elf_image.h"

/* Changes the one form to the other in memory. Call it once sections are unpacked. */
void supplement_forms_convert(const struct elf_image *image);
