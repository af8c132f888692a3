/*
 * The bytes of an ELF file, by address and by section. Nothing in it is
 * trusted: whatever lies outside the file reads as an empty cursor.
 */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"

#include <gelf.h>

struct elf_section {
    const char *name;
    Elf_Scn *handle;
    GElf_Shdr header;
};

struct elf_image {
    Elf *elf; /* NULL if the bytes are not ELF */
    struct cursor bytes;
    GElf_Ehdr header;
    unsigned word_size;
    VEC(GElf_Phdr) segments;
    VEC(struct elf_section) sections;
    bool is_damaged; /* its headers promise more than it holds */
};

/* `bytes` must be writable, for libelf's sake, and last as long as the image. */
bool elf_image_init(struct elf_image *image, void *bytes, size_t size);
void elf_image_deinit(struct elf_image *image);

/* Loads a regular file. On failure errno says why. */
bool elf_image_init_path(struct elf_image *image, const char *path);
/* For an image from elf_image_init_path that turns out not to be wanted. */
void elf_image_unmap(struct elf_image *image);

/*
 * For a SIGBUS handler. A file that is truncated while mapped, as `cp` does, faults when read. This
 * puts zeroes there, and returns false if the address is in no image.
 */
bool elf_image_absorb_fault(void *address);

/* Makes the ELF header at `bytes` say that there are no sections. */
void elf_header_drop_sections(void *bytes, size_t size);

/* Each returns NULL if there is none. */
const GElf_Phdr *elf_image_segment(const struct elf_image *image, uint32_t type);
const struct elf_section *elf_image_section(const struct elf_image *image, const char *name);
const struct elf_section *elf_image_code_section_at(const struct elf_image *image,
                                                    target_addr address);
const GElf_Phdr *elf_image_code_segment_at(const struct elf_image *image, target_addr address);

struct cursor elf_section_bytes(const struct elf_image *image, const struct elf_section *section);
struct cursor elf_image_section_bytes(const struct elf_image *image, const char *name);
struct cursor elf_image_segment_bytes(const struct elf_image *image, const GElf_Phdr *segment);
/* From `address` to the end of its segment. */
struct cursor elf_image_at(const struct elf_image *image, target_addr address);

/* In hex and interned, or NULL. */
const char *elf_image_build_id(const struct elf_image *image);
const char *build_id_text(struct cursor id);

static inline bool segment_is_code(const GElf_Phdr *segment)
{
    return segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
}
