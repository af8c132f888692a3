/*
 * The sections of one unit of split DWARF, from a .dwo file or from a package of them, a .dwp.
 * Nothing in either is trusted.
 */
#pragma once

#include "base/buffer.h"
#include "symbols/elf/elf_image.h"

enum split_part {
    SPLIT_INFO,
    SPLIT_TYPES,
    SPLIT_ABBREV,
    SPLIT_LOC,
    SPLIT_LOCLISTS,
    SPLIT_RNGLISTS,
    SPLIT_STR_OFFSETS,
    SPLIT_STR,
    /* Only a package has these: of its compilation units by id, and its types by signature. */
    SPLIT_INDEX,
    SPLIT_TYPE_INDEX,
    SPLIT_PART_COUNT,
};

/* The cursors lead into an image, into another split_parts, or into `storage`. */
struct split_parts {
    struct cursor bytes[SPLIT_PART_COUNT];
    struct buffer storage[SPLIT_PART_COUNT];
};

const char *split_part_name(enum split_part part);

void split_parts_init(struct split_parts *parts, const struct elf_image *image);
/* Fails if the package has no such unit. Deinit `unit` either way. */
bool split_parts_init_from_package(struct split_parts *unit, const struct split_parts *package,
                                   enum split_part index_part, uint64_t id);
void split_parts_deinit(struct split_parts *parts);
