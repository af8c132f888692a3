#include "symbols/dwarf/split_link.h"

#include "symbols/dwarf/dwarf_open.h"

#include <dwarf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct named_bytes {
    const char *name;
    struct cursor bytes;
};

/* What a linked unit needs for as long as it is used. */
struct stand_in {
    struct buffer file;
    Elf *elf;
    Dwarf *dwarf;
};

static void add_number(struct buffer *out, uint64_t number, size_t size)
{
    buffer_add_bytes(out, &number, size);
}

static void add_section(struct buffer *out, struct buffer *headers, Elf64_Shdr header,
                        const void *bytes)
{
    header.sh_offset = out->length;
    buffer_add_bytes(headers, &header, sizeof header);
    buffer_add_bytes(out, bytes, header.sh_size);
    buffer_add_repeated(out, 0, align_up(out->length, 8) - out->length);
}

/* An ELF file of these sections, numbered from 1, and nothing else. */
static void write_elf(struct buffer *out, const struct named_bytes *sections, size_t count)
{
    CLEANUP(buffer_deinit) struct buffer headers = {0};
    CLEANUP(buffer_deinit) struct buffer names = {0};
    buffer_add_repeated(out, 0, sizeof(Elf64_Ehdr));
    buffer_add_repeated(&headers, 0, sizeof(Elf64_Shdr));
    buffer_add_char(&names, 0);
    for (size_t i = 0; i < count; i++) {
        Elf64_Shdr header = {.sh_name = (uint32_t)names.length,
                             .sh_type = SHT_PROGBITS,
                             .sh_size = sections[i].bytes.left};
        add_section(out, &headers, header, sections[i].bytes.at);
        buffer_add_bytes(&names, sections[i].name, strlen(sections[i].name) + 1);
    }
    add_section(out, &headers, (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_size = names.length},
                names.data);
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof header,
        .e_shoff = out->length,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (uint16_t)(count + 2),
        .e_shstrndx = (uint16_t)(count + 1),
    };
    memcpy(out->data, &header, sizeof header);
    buffer_add_bytes(out, headers.data, headers.length);
}

static void write_parts(struct buffer *out, const struct split_parts *parts)
{
    struct named_bytes sections[SPLIT_PART_COUNT];
    size_t count = 0;
    for (enum split_part part = 0; part < SPLIT_INDEX; part++)
        if (parts->bytes[part].left)
            sections[count++] = (struct named_bytes){split_part_name(part), parts->bytes[part]};
    write_elf(out, sections, count);
}

/* Returns a descriptor, or -1. */
static int write_split_file(const struct split_parts *parts)
{
    CLEANUP(buffer_deinit) struct buffer file = {0};
    write_parts(&file, parts);
    int fd = memfd_create("split-dwarf", MFD_CLOEXEC);
    if (fd < 0 || write(fd, file.data, file.length) == (ssize_t)file.length)
        return fd;
    close(fd);
    return -1;
}

static uint64_t offset_in(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &offset);
    return offset;
}

/* The attributes' numbers take two bytes as LEB128. */
#define WIDE(number) (((number)&0x7f) | 0x80), ((number) >> 7)

/* clang-format off */
static const uint8_t skeleton_abbreviation[] = {
    1, DW_TAG_compile_unit, DW_CHILDREN_no,
    WIDE(DW_AT_GNU_dwo_id), DW_FORM_data8,
    WIDE(DW_AT_GNU_addr_base), DW_FORM_sec_offset,
    WIDE(DW_AT_GNU_ranges_base), DW_FORM_sec_offset,
    DW_AT_low_pc, DW_FORM_addr,
    WIDE(DW_AT_GNU_dwo_name), DW_FORM_string,
    0, 0, 0,
};
/* clang-format on */

/* In the form of DWARF 4, which serves a split unit of either version. */
static void write_skeleton(struct buffer *out, Dwarf_Die *real, int split_fd)
{
    uint64_t id = 0;
    uint8_t address_size = 0;
    Dwarf_Addr base = 0;
    dwarf_cu_info(real->cu, NULL, NULL, NULL, NULL, &id, &address_size, NULL);
    dwarf_lowpc(real, &base);
    add_number(out, 0, 4); /* the length, set below */
    add_number(out, 4, 2); /* the version */
    add_number(out, 0, 4); /* where its abbreviations start */
    add_number(out, address_size, 1);
    add_number(out, skeleton_abbreviation[0], 1);
    add_number(out, id, 8);
    add_number(out, offset_in(real, DW_AT_addr_base) | offset_in(real, DW_AT_GNU_addr_base), 4);
    add_number(out, offset_in(real, DW_AT_GNU_ranges_base), 4);
    add_number(out, base, min_u64(address_size, sizeof base));
    buffer_printf(out, "/proc/self/fd/%d", split_fd);
    buffer_add_char(out, 0);
    memcpy(out->data, &(uint32_t){(uint32_t)out->length - 4}, 4);
}

/* Gives `section` the bytes that libdw has unpacked for the one of that name in `from`. */
static void share_section(Elf_Scn *section, Elf *from, const char *name)
{
    size_t names = 0;
    elf_getshdrstrndx(from, &names);
    for (Elf_Scn *other = NULL; (other = elf_nextscn(from, other));) {
        GElf_Shdr header;
        const char *its =
            gelf_getshdr(other, &header) ? elf_strptr(from, names, header.sh_name) : "";
        if (!its || strcmp(its + strspn(its, ".z"), name + 1) != 0)
            continue;
        const Elf_Data *data = elf_getdata(other, NULL);
        if (data && data->d_buf)
            section_replace_bytes(section, data->d_buf, data->d_size);
    }
}

static void stand_in_init(struct stand_in *stand_in, Dwarf_Die *real, int split_fd)
{
    enum {
        SHARED_COUNT = 2
    };
    CLEANUP(buffer_deinit) struct buffer unit = {0};
    write_skeleton(&unit, real, split_fd);
    struct cursor placeholder = {(const uint8_t *)"", 1};
    struct named_bytes sections[] = {
        {".debug_addr", placeholder},
        {".debug_ranges", placeholder},
        {".debug_info", {(const uint8_t *)unit.data, unit.length}},
        {".debug_abbrev", {skeleton_abbreviation, sizeof skeleton_abbreviation}},
    };
    *stand_in = (struct stand_in){0};
    write_elf(&stand_in->file, sections, COUNT_OF(sections));
    stand_in->elf = elf_memory(stand_in->file.data, stand_in->file.length);
    for (size_t i = 0; i < SHARED_COUNT; i++)
        share_section(elf_getscn(stand_in->elf, i + 1), dwarf_getelf(dwarf_cu_getdwarf(real->cu)),
                      sections[i].name);
    stand_in->dwarf = dwarf_begin_elf(stand_in->elf, DWARF_C_READ, NULL);
}

/* Returns `is_needed`. */
static bool keep_if(bool is_needed, struct stand_in stand_in)
{
    static VEC(struct stand_in) kept;
    if (is_needed) {
        vec_push(&kept, stand_in);
    } else {
        dwarf_end(stand_in.dwarf);
        elf_end(stand_in.elf);
        buffer_deinit(&stand_in.file);
    }
    return is_needed;
}

bool split_link(Dwarf_Die *skeleton, const struct split_parts *parts, Dwarf_Die *split)
{
    int fd = write_split_file(parts);
    if (fd < 0)
        return false;
    struct stand_in stand_in;
    stand_in_init(&stand_in, skeleton, fd);
    Dwarf_CU *unit;
    bool is_linked =
        dwarf_get_units(stand_in.dwarf, NULL, &unit, NULL, NULL, NULL, split) == 0 && split->cu;
    close(fd);
    return keep_if(is_linked, stand_in);
}

bool split_open_type(const struct split_parts *parts, Dwarf_Die *type)
{
    /* Where the unit's header says where its type is. */
    enum {
        PLACE_IN_VERSION_4 = 19,
        PLACE_IN_VERSION_5 = 20
    };
    /* Version 4 has a section for types, and libdw wants the other one all the same. */
    struct split_parts padded = *parts;
    bool is_old = parts->bytes[SPLIT_TYPES].left;
    if (is_old)
        padded.bytes[SPLIT_INFO] = (struct cursor){(const uint8_t *)"", 1};
    struct cursor header = is_old ? cursor_from(parts->bytes[SPLIT_TYPES], PLACE_IN_VERSION_4)
                                  : cursor_from(parts->bytes[SPLIT_INFO], PLACE_IN_VERSION_5);
    struct stand_in stand_in = {0};
    write_parts(&stand_in.file, &padded);
    stand_in.elf = elf_memory(stand_in.file.data, stand_in.file.length);
    stand_in.dwarf = dwarf_begin_elf(stand_in.elf, DWARF_C_READ, NULL);
    return keep_if((is_old ? dwarf_offdie_types : dwarf_offdie)(stand_in.dwarf,
                                                                cursor_unsigned(&header, 4), type),
                   stand_in);
}
