/* Sections that are compressed: with zlib or zstd, or in GNU's older way, as .zdebug_*. */
#pragma once

#include "symbols/elf/elf_image.h"

struct packed_section {
    bool is_zstd;
    struct cursor bytes;
    uint64_t size; /* when unpacked */
};

bool section_is_packed(const struct elf_section *section);

/* Fails if the method is unknown, or the size is one that so few bytes could not stand for. */
bool packed_section_init(struct packed_section *packed, const struct elf_image *image,
                         const struct elf_section *section);

/* `out` has room for `size` bytes. */
bool packed_section_unpack(const struct packed_section *packed, void *out);
/* Unpacks it into a new mapping of `size` bytes. NULL on failure. */
void *packed_section_map(const struct packed_section *packed);
