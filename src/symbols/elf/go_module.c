#include "symbols/elf/go_module.h"

#include "symbols/elf/dynamic.h"
#include "symbols/object_parts.h"

/* Places in the runtime's moduledata, and in the table's header, in words. */
enum {
    MODULE_NAMES = 1,
    MODULE_TEXT = 22,
    MODULE_FUNCTION_DATA_1_18 = 38,
    MODULE_FUNCTION_DATA_1_20 = 40,
    HEADER_NAMES = 3, /* after the first 8 bytes */

    MOST_CANDIDATES = 16,
};

static target_addr pointer_in(struct object_file *file, target_addr record, unsigned index)
{
    return dynamic_pointer_at(file, record + (uint64_t)index * file->image.word_size);
}

static bool read_module(struct object_file *file, target_addr record, target_addr table,
                        struct go_module *module)
{
    unsigned word = file->image.word_size;
    module->table = elf_image_at(&file->image, table);
    struct cursor header = module->table;
    bool is_old = cursor_unsigned(&header, 4) == GO_MAGIC_1_18;
    cursor_take(&header, 4 + (uint64_t)HEADER_NAMES * word);
    if (pointer_in(file, record, MODULE_NAMES) != table + cursor_unsigned(&header, word))
        return false;
    module->record = record;
    module->text = pointer_in(file, record, MODULE_TEXT);
    module->function_data =
        pointer_in(file, record, is_old ? MODULE_FUNCTION_DATA_1_18 : MODULE_FUNCTION_DATA_1_20);
    return true;
}

/* The record begins with the address of the table. */
static bool try_table(struct object_file *file, target_addr table, struct go_module *module)
{
    address_list records = {0};
    dynamic_find_pointers_to(file, table, &records);
    bool found = false;
    for (size_t i = 0; i < min_u64(records.count, MOST_CANDIDATES) && !found; i++)
        found = read_module(file, records.items[i], table, module);
    vec_deinit(&records);
    return found;
}

static bool is_header(const struct object_file *file, struct cursor bytes)
{
    uint64_t magic = cursor_unsigned(&bytes, 4);
    if (magic != GO_MAGIC_1_18 && magic != GO_MAGIC_1_20)
        return false;
    uint64_t padding = cursor_unsigned(&bytes, 2);
    return !padding && cursor_unsigned(&bytes, 1) == file->abi->linkage->instruction_alignment &&
           cursor_unsigned(&bytes, 1) == file->image.word_size;
}

static bool search_segments(struct object_file *file, struct go_module *module)
{
    unsigned word = file->image.word_size;
    unsigned tries = 0;
    vec_for_each (segment, &file->image.segments) {
        struct cursor bytes = elf_image_segment_bytes(&file->image, segment);
        if (segment->p_type != PT_LOAD)
            continue;
        for (size_t at = -segment->p_vaddr % word; at + 8 < bytes.left; at += word) {
            if (bytes.at[at + 3] != 0xff || !is_header(file, cursor_from(bytes, at)))
                continue;
            if (++tries > MOST_CANDIDATES)
                return false;
            if (try_table(file, segment->p_vaddr + at, module))
                return true;
        }
    }
    return false;
}

bool go_module_find(struct object_file *file, struct go_module *module)
{
    const struct elf_image *image = &file->image;
    if (!file->abi)
        return false;
    const struct elf_section *section = elf_image_section(image, ".gopclntab");
    if (!section)
        section = elf_image_section(image, ".data.rel.ro.gopclntab");
    if (section && is_header(file, elf_section_bytes(image, section)))
        return try_table(file, section->header.sh_addr, module);
    bool may_be_go = !image->sections.count || elf_image_section(image, ".go.buildinfo") ||
                     elf_image_section(image, ".note.go.buildid");
    return may_be_go && search_segments(file, module);
}
