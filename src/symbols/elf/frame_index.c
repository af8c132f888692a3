#include "symbols/elf/frame_index.h"

#include "base/intern.h"
#include "base/search.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/object_parts.h"

#include <dwarf.h>
#include <inttypes.h>

struct frame_index {
    VEC(struct code_range) ranges;
};

/* Unwind data, and the address that its first byte has. */
struct frame_data {
    struct cursor bytes;
    target_addr address;
    unsigned word_size;
};

static uint64_t read_encoded(const struct frame_data *data, struct cursor *at, uint8_t encoding)
{
    uint64_t base = 0;
    if ((encoding & 0x70) == DW_EH_PE_pcrel && at->at)
        base = data->address + (uint64_t)(at->at - data->bytes.at);
    unsigned format = encoding & 0x07;
    bool is_signed = encoding & DW_EH_PE_signed;
    if (format == DW_EH_PE_uleb128)
        return base + (is_signed ? (uint64_t)cursor_sleb128(at) : cursor_uleb128(at));
    size_t size = format == DW_EH_PE_absptr ? data->word_size : min_u64(1U << (format - 1), 8);
    return base + (is_signed ? (uint64_t)cursor_signed(at, size) : cursor_unsigned(at, size));
}

static struct frame_data find_eh_frame(const struct elf_image *image)
{
    struct frame_data data = {.word_size = image->word_size};
    const struct elf_section *section = elf_image_section(image, ".eh_frame");
    const GElf_Phdr *header = elf_image_segment(image, PT_GNU_EH_FRAME);
    if (section) {
        data.bytes = elf_image_section_bytes(image, ".eh_frame");
        data.address = section->header.sh_addr;
    } else if (header) {
        data.bytes = elf_image_segment_bytes(image, header);
        data.address = header->p_vaddr;
        struct cursor fields = data.bytes;
        uint8_t encoding = (uint8_t)(cursor_unsigned(&fields, 4) >> 8);
        data.address = read_encoded(&data, &fields, encoding);
        data.bytes = elf_image_at(image, data.address);
    }
    return data;
}

/* How the FDEs of the CIE at `offset` write their addresses; DW_EH_PE_omit if there is no CIE. */
static uint8_t address_encoding(const struct frame_data *data, uint64_t offset)
{
    struct cursor cie = cursor_from(data->bytes, offset);
    cursor_take(&cie, 4);
    if (cursor_unsigned(&cie, 4) != 0 || cie.failed)
        return DW_EH_PE_omit;
    cursor_take(&cie, 1);
    const char *augmentation = cursor_string(&cie);
    if (*augmentation != 'z')
        return DW_EH_PE_absptr;
    /* Code and data alignment, the return address column, and the augmentation's length. */
    for (int field = 0; field < 4; field++)
        cursor_uleb128(&cie);
    for (const char *letter = augmentation + 1; *letter; letter++) {
        if (*letter == 'R')
            return (uint8_t)cursor_unsigned(&cie, 1);
        if (*letter == 'P')
            read_encoded(data, &cie, (uint8_t)cursor_unsigned(&cie, 1));
        else if (*letter == 'L')
            cursor_take(&cie, 1);
    }
    return DW_EH_PE_absptr;
}

/* The CIE that was used last. */
struct known_cie {
    uint64_t offset;
    uint8_t encoding;
};

/* `entry` starts after its length. Fails if it is a CIE, or describes no code. */
static bool read_range(const struct object_file *file, const struct frame_data *data,
                       struct cursor entry, struct known_cie *cie, struct code_range *range)
{
    uint64_t id_offset = (uint64_t)(entry.at - data->bytes.at);
    uint64_t distance_to_cie = cursor_unsigned(&entry, 4);
    if (distance_to_cie == 0)
        return false;
    if (id_offset - distance_to_cie != cie->offset) {
        cie->offset = id_offset - distance_to_cie;
        cie->encoding = address_encoding(data, cie->offset);
    }
    range->start = read_encoded(data, &entry, cie->encoding);
    range->end = range->start + read_encoded(data, &entry, cie->encoding & 0x0f);
    return cie->encoding != DW_EH_PE_omit && !entry.failed && range->start < range->end &&
           elf_image_code_segment_at(&file->image, range->start);
}

static void read_ranges(struct object_file *file)
{
    struct frame_data data = find_eh_frame(&file->image);
    struct known_cie cie = {UINT64_MAX, DW_EH_PE_omit};
    for (struct cursor rest = data.bytes; rest.left;) {
        struct cursor entry = cursor_take(&rest, cursor_unsigned(&rest, 4));
        if (entry.failed && file->image.sections.count)
            object_file_complain(file, "the unwind tables of %s are corrupt", file->path);
        if (!entry.left)
            break;
        struct code_range range;
        if (read_range(file, &data, entry, &cie, &range))
            vec_push(&file->frame_index->ranges, range);
    }
}

/* The linker's own index names the entry that is likely to hold `address`. Returns it, or 0. */
static target_addr look_up_in_header(const struct elf_image *image, target_addr address)
{
    enum {
        USUAL_START = 1 | (DW_EH_PE_pcrel | DW_EH_PE_sdata4) << 8 | DW_EH_PE_udata4 << 16 |
                      (DW_EH_PE_datarel | DW_EH_PE_sdata4) << 24,
        ROW_SIZE = 8,
    };
    const GElf_Phdr *header = elf_image_segment(image, PT_GNU_EH_FRAME);
    struct cursor rows = header ? elf_image_segment_bytes(image, header) : (struct cursor){0};
    if (!header || cursor_unsigned(&rows, 4) != USUAL_START)
        return 0;
    cursor_take(&rows, 8); /* where the entries are, and how many */
    target_addr found = 0;
    for (size_t low = 0, high = rows.left / ROW_SIZE; low < high;) {
        size_t middle = (low + high) / 2;
        struct cursor row = cursor_from(rows, middle * ROW_SIZE);
        if (header->p_vaddr + (uint64_t)cursor_signed(&row, 4) > address) {
            high = middle;
        } else {
            low = middle + 1;
            found = header->p_vaddr + (uint64_t)cursor_signed(&row, 4);
        }
    }
    return found;
}

/* A short trace needs a few dozen of a program's functions, and reading them all takes long. */
static bool find_without_index(const struct object_file *file, target_addr address,
                               struct code_range *range)
{
    target_addr place = look_up_in_header(&file->image, address);
    if (!place)
        return false;
    struct frame_data data = find_eh_frame(&file->image);
    struct cursor rest = cursor_from(data.bytes, place - data.address);
    struct cursor entry = cursor_take(&rest, cursor_unsigned(&rest, 4));
    struct known_cie cie = {UINT64_MAX, DW_EH_PE_omit};
    return entry.left && read_range(file, &data, entry, &cie, range) && address >= range->start &&
           address < range->end;
}

const struct code_range *frame_index_ranges(struct object_file *file, size_t *count)
{
    if (!file->frame_index) {
        file->frame_index = NEW(struct frame_index);
        read_ranges(file);
        vec_sort_by_address(&file->frame_index->ranges, compare_leading_addresses);
    }
    *count = file->frame_index->ranges.count;
    return file->frame_index->ranges.items;
}

const struct code_range *frame_index_find(struct object_file *file, target_addr address)
{
    size_t count;
    const struct code_range *ranges = frame_index_ranges(file, &count);
    size_t before = COUNT_UP_TO(ranges, count, address);
    return before && address < ranges[before - 1].end ? &ranges[before - 1] : NULL;
}

bool function_range(struct object_file *file, target_addr address, struct code_range *range)
{
    struct code_range found;
    bool is_quick = !file->frame_index && find_without_index(file, address, &found);
    const struct code_range *described = is_quick ? &found : frame_index_find(file, address);
    if (described) {
        *range = *described;
        return true;
    }
    const struct symbol *symbol = symbol_at(&own_symbols(file)->code, address);
    if (!symbol || !symbol->size)
        return false;
    *range = (struct code_range){symbol->address, symbol->address + symbol->size};
    return true;
}

struct code_range decodable_range(struct object_file *file, target_addr address)
{
    struct code_range gap = {address, address};
    if (function_range(file, address, &gap))
        return gap;
    const struct elf_section *section = elf_image_code_section_at(&file->image, address);
    const GElf_Phdr *segment = elf_image_code_segment_at(&file->image, address);
    if (section)
        gap = (struct code_range){section->header.sh_addr,
                                  section->header.sh_addr + section->header.sh_size};
    else if (segment)
        gap = (struct code_range){segment->p_vaddr, segment->p_vaddr + segment->p_filesz};

    size_t count;
    const struct code_range *ranges = frame_index_ranges(file, &count);
    size_t before = COUNT_UP_TO(ranges, count, address);
    if (before > 0)
        gap.start = max_u64(gap.start, ranges[before - 1].end);
    if (before < count)
        gap.end = min_u64(gap.end, ranges[before].start);
    return gap;
}

const char *unnamed_function_label(const struct object_file *file, target_addr start)
{
    AUTO_FREE char *label = xasprintf("%s+0x%" PRIx64, file->name, start);
    return intern(label);
}
