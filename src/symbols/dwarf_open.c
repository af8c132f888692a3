#include "symbols/dwarf_open.h"

#include <libdeflate.h>
#include <sys/mman.h>

enum {
    BEST_DEFLATE_RATIO = 1032
};

/* A section that this leaves alone is inflated by libdw, or found to be corrupt. */
static void inflate_section(struct libdeflate_decompressor *inflater, const struct elf_image *image,
                            const struct elf_section *section)
{
    GElf_Chdr compression;
    if (!gelf_getchdr(section->handle, &compression) || compression.ch_type != ELFCOMPRESS_ZLIB ||
        compression.ch_size / BEST_DEFLATE_RATIO > section->header.sh_size)
        return;
    struct cursor packed = cursor_from(elf_image_section_bytes(image, section->name),
                                       gelf_fsize(image->elf, ELF_T_CHDR, 1, EV_CURRENT));
    Elf_Data *views[] = {elf_getdata(section->handle, NULL), elf_rawdata(section->handle, NULL)};
    void *bytes = mmap(NULL, compression.ch_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (bytes == MAP_FAILED)
        return;
    if (!views[0] || !views[1] ||
        libdeflate_zlib_decompress(inflater, packed.at, packed.left, bytes, compression.ch_size,
                                   NULL) != LIBDEFLATE_SUCCESS) {
        munmap(bytes, compression.ch_size);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        views[i]->d_buf = bytes;
        views[i]->d_size = compression.ch_size;
        views[i]->d_type = ELF_T_BYTE;
    }
    GElf_Shdr header = section->header;
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    header.sh_size = compression.ch_size;
    gelf_update_shdr(section->handle, &header);
}

/* These are large. Macros are never read, and location lists only for a clone's parameters. */
static bool is_worth_inflating(const struct elf_section *section)
{
    return strncmp(section->name, ".debug_loc", strlen(".debug_loc")) != 0 &&
           strcmp(section->name, ".debug_macro") != 0;
}

static void hide_section(const struct elf_section *section)
{
    GElf_Shdr header = section->header;
    header.sh_type = SHT_NOBITS;
    gelf_update_shdr(section->handle, &header);
}

Dwarf *dwarf_open_image(const struct elf_image *image)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    vec_for_each (section, &image->sections) {
        if (!(section->header.sh_flags & SHF_COMPRESSED))
            continue;
        if (!is_worth_inflating(section))
            hide_section(section);
        else if (inflater)
            inflate_section(inflater, image, section);
    }
    libdeflate_free_decompressor(inflater);
    return dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}
