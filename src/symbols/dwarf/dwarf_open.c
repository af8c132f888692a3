#include "symbols/dwarf/dwarf_open.h"

#include "symbols/dwarf/supplement_forms.h"
#include "symbols/dwarf/unpack_ahead.h"

#include <sys/mman.h>

bool section_replace_bytes(Elf_Scn *section, const void *bytes, size_t size)
{
    Elf_Data *views[] = {elf_getdata(section, NULL), elf_rawdata(section, NULL)};
    GElf_Shdr header;
    if (!views[0] || !views[1] || !gelf_getshdr(section, &header))
        return false;
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        views[i]->d_buf = (void *)bytes;
        views[i]->d_size = size;
        views[i]->d_type = ELF_T_BYTE;
    }
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    header.sh_size = size;
    return gelf_update_shdr(section, &header);
}

static void *reserve(size_t size)
{
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return room == MAP_FAILED ? NULL : room;
}

/* A section that this leaves alone is unpacked by libdw, or found to be corrupt. */
static void unpack_section(const struct elf_image *image, const struct elf_section *section,
                           deferred_list *deferred)
{
    struct packed_section packed;
    if (!packed_section_init(&packed, image, section))
        return;
    bool can_wait = strncmp(section->name, ".debug_loc", strlen(".debug_loc")) == 0;
    void *room = can_wait ? reserve(packed.size) : unpack_ahead_take(section);
    if (!room && !can_wait)
        room = packed_section_map(&packed);
    if (!room)
        return;
    if (!section_replace_bytes(section->handle, room, packed.size))
        munmap(room, packed.size);
    else if (can_wait)
        vec_push(deferred, (struct deferred_section){packed, room});
}

static void hide_section(const struct elf_section *section)
{
    GElf_Shdr header = section->header;
    header.sh_type = SHT_NOBITS;
    gelf_update_shdr(section->handle, &header);
}

Dwarf *dwarf_open_image(const struct elf_image *image, deferred_list *deferred)
{
    vec_for_each (section, &image->sections) {
        if (!(section->header.sh_flags & SHF_COMPRESSED))
            continue;
        if (strcmp(section->name, ".debug_macro") == 0)
            hide_section(section);
        else
            unpack_section(image, section, deferred);
    }
    supplement_forms_convert(image);
    return dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}

void dwarf_unpack_deferred(deferred_list *deferred)
{
    vec_for_each (section, deferred)
        if (!packed_section_unpack(&section->packed, section->room))
            memset(section->room, 0, section->packed.size);
    vec_deinit(deferred);
}
