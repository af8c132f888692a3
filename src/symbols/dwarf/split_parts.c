#include "symbols/dwarf/split_parts.h"

#include "symbols/elf/packed_section.h"

static const struct {
    const char *name;
    unsigned column; /* in a package's index; 0 if a unit has no share of its own */
} known_parts[SPLIT_PART_COUNT] = {
    [SPLIT_INFO] = {".debug_info.dwo", 1},
    [SPLIT_TYPES] = {".debug_types.dwo", 2},
    [SPLIT_ABBREV] = {".debug_abbrev.dwo", 3},
    [SPLIT_LOC] = {".debug_loc.dwo", 5},
    [SPLIT_LOCLISTS] = {".debug_loclists.dwo", 5},
    [SPLIT_RNGLISTS] = {".debug_rnglists.dwo", 8},
    [SPLIT_STR_OFFSETS] = {".debug_str_offsets.dwo", 6},
    [SPLIT_STR] = {".debug_str.dwo", 0},
    [SPLIT_INDEX] = {".debug_cu_index", 0},
    [SPLIT_TYPE_INDEX] = {".debug_tu_index", 0},
};

const char *split_part_name(enum split_part part)
{
    return known_parts[part].name;
}

static struct cursor contents_of(const struct buffer *buffer)
{
    return (struct cursor){.at = (const uint8_t *)buffer->data, .left = buffer->length};
}

/* A file has several sections of one name when each of its types has a unit. */
static void add_section(struct split_parts *parts, enum split_part part,
                        const struct elf_image *image, const struct elf_section *section)
{
    struct cursor *bytes = &parts->bytes[part];
    struct buffer *storage = &parts->storage[part];
    struct cursor added = elf_section_bytes(image, section);
    if (!bytes->left && !section_is_packed(section)) {
        *bytes = added;
        return;
    }
    if (!storage->length)
        buffer_add_bytes(storage, bytes->at, bytes->left);
    struct packed_section packed;
    if (!section_is_packed(section))
        buffer_add_bytes(storage, added.at, added.left);
    else if (packed_section_init(&packed, image, section) &&
             packed_section_unpack(&packed, buffer_room(storage, packed.size)))
        storage->length += packed.size;
    *bytes = contents_of(storage);
}

void split_parts_init(struct split_parts *parts, const struct elf_image *image)
{
    *parts = (struct split_parts){0};
    vec_for_each (section, &image->sections) {
        const char *stem = section->name + strspn(section->name, ".z");
        for (enum split_part part = 0; part < SPLIT_PART_COUNT; part++)
            if (strcmp(stem, known_parts[part].name + 1) == 0)
                add_section(parts, part, image, section);
    }
}

void split_parts_deinit(struct split_parts *parts)
{
    for (enum split_part part = 0; part < SPLIT_PART_COUNT; part++)
        buffer_deinit(&parts->storage[part]);
}

static uint64_t entry_of(struct cursor table, uint64_t index, size_t size)
{
    struct cursor entry = cursor_from(table, index * size);
    return cursor_unsigned(&entry, size);
}

/* The index is a hash table with open addressing. Rows count from 1, and 0 means none. */
static uint64_t find_row(struct cursor ids, struct cursor rows, uint64_t id)
{
    uint64_t slots = rows.left / 4;
    for (uint64_t tries = 0; tries < slots; tries++) {
        uint64_t slot = (id + tries * (id >> 32 | 1)) & (slots - 1);
        uint64_t row = entry_of(rows, slot, 4);
        if (!row || entry_of(ids, slot, 8) == id)
            return row;
    }
    return 0;
}

/* All units share a package's strings, which can be most of it. The unit gets a copy of its own. */
static void copy_strings(struct split_parts *unit, struct cursor strings, bool has_header)
{
    struct buffer *offsets = &unit->storage[SPLIT_STR_OFFSETS];
    struct buffer *copy = &unit->storage[SPLIT_STR];
    struct cursor old = unit->bytes[SPLIT_STR_OFFSETS];
    struct cursor header = cursor_take(&old, has_header ? 8 : 0);
    buffer_add_bytes(offsets, header.at, header.left);
    while (old.left >= 4 && copy->length <= 2 * strings.left) {
        const char *text = cursor_string_at(strings, cursor_unsigned(&old, 4));
        uint32_t offset = (uint32_t)copy->length;
        buffer_add_bytes(offsets, &offset, sizeof offset);
        buffer_add_bytes(copy, text, strlen(text) + 1);
    }
    unit->bytes[SPLIT_STR_OFFSETS] = contents_of(offsets);
    unit->bytes[SPLIT_STR] = contents_of(copy);
}

bool split_parts_init_from_package(struct split_parts *unit, const struct split_parts *package,
                                   enum split_part index_part, uint64_t id)
{
    *unit = (struct split_parts){0};
    struct cursor index = package->bytes[index_part];
    uint64_t version = cursor_unsigned(&index, 4);
    uint64_t width = cursor_unsigned(&index, 4);
    uint64_t height = cursor_unsigned(&index, 4);
    uint64_t slots = cursor_unsigned(&index, 4);
    struct cursor ids = cursor_take(&index, slots * 8);
    uint64_t row = find_row(ids, cursor_take(&index, slots * 4), id);
    struct cursor columns = cursor_take(&index, width * 4);
    struct cursor offsets = cursor_take(&index, height * width * 4);
    struct cursor sizes = cursor_take(&index, height * width * 4);
    if (index.failed || !row || row > height)
        return false;
    for (uint64_t column = 0; column < width; column++) {
        uint64_t cell = (row - 1) * width + column;
        uint64_t kind = entry_of(columns, column, 4);
        for (enum split_part part = 0; part < SPLIT_PART_COUNT; part++) {
            struct cursor rest = cursor_from(package->bytes[part], entry_of(offsets, cell, 4));
            if (kind && kind == known_parts[part].column)
                unit->bytes[part] = cursor_take(&rest, entry_of(sizes, cell, 4));
        }
    }
    copy_strings(unit, package->bytes[SPLIT_STR], version >= 5);
    return true;
}
