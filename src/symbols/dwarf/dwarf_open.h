/*
 * Opens DWARF quickly. Distributions compress debug files, and libdw inflates all of one with zlib
 * before it answers anything, which would be half the time that --stack takes. Before elfutils
 * 0.189 it cannot unpack zstd at all.
 */
#pragma once

#include "symbols/elf/packed_section.h"

#include <elfutils/libdw.h>

/* Location lists are large, and needed only for arguments. Until then they read as empty. */
struct deferred_section {
    struct packed_section packed;
    void *room;
};

typedef VEC(struct deferred_section) deferred_list;

/* As dwarf_begin_elf, but without macros. Call it once for an image. */
Dwarf *dwarf_open_image(const struct elf_image *image, deferred_list *deferred);

/* Empties the list. */
void dwarf_unpack_deferred(deferred_list *deferred);

/* Has libelf hand out other bytes as the section's. Call it before libdw sees the section. */
bool section_replace_bytes(Elf_Scn *section, const void *bytes, size_t size);
