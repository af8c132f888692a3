#include "symbols/dwarf/supplement_forms.h"

#include "base/buffer.h"
#include "base/search.h"
#include "symbols/dwarf/dwarf_open.h"

#include <dwarf.h>

/* Where each converted form was. The new one takes a byte more. */
typedef VEC(uint64_t) offset_list;

static void find_forms(struct cursor section, offset_list *found)
{
    for (struct cursor rest = section; rest.left && !rest.failed;) {
        if (!cursor_uleb128(&rest)) /* the end of one table */
            continue;
        cursor_uleb128(&rest); /* the tag */
        cursor_take(&rest, 1); /* whether it has children */
        while (!rest.failed) {
            uint64_t name = cursor_uleb128(&rest);
            if (rest.left && *rest.at == DW_FORM_ref_sup4)
                vec_push(found, section.left - rest.left);
            uint64_t form = cursor_uleb128(&rest);
            if (form == DW_FORM_implicit_const)
                cursor_sleb128(&rest);
            if (!name && !form)
                break;
        }
    }
}

/* Each unit's header says where its table of abbreviations starts. */
static void move_tables(const Elf_Data *units, const offset_list *grown)
{
    for (struct cursor rest = {units->d_buf, units->d_size}; rest.left && !rest.failed;) {
        struct cursor unit = cursor_take(&rest, cursor_unsigned(&rest, 4));
        if (cursor_unsigned(&unit, 2) >= 5)
            cursor_take(&unit, 2); /* its type, and the size of an address */
        void *field = (void *)unit.at;
        uint32_t start = (uint32_t)cursor_unsigned(&unit, 4);
        start += (uint32_t)COUNT_UP_TO(grown->items, grown->count, start);
        if (!unit.failed)
            memcpy(field, &start, sizeof start);
    }
}

static const Elf_Data *data_of(const struct elf_section *section)
{
    const Elf_Data *data = section ? elf_getdata(section->handle, NULL) : NULL;
    return data && data->d_buf ? data : NULL;
}

void supplement_forms_convert(const struct elf_image *image)
{
    static const uint8_t new_form[] = {(DW_FORM_GNU_ref_alt & 0x7f) | 0x80,
                                       DW_FORM_GNU_ref_alt >> 7};
    if (!elf_image_section(image, ".debug_sup"))
        return;
    const struct elf_section *section = elf_image_section(image, ".debug_abbrev");
    const Elf_Data *old = data_of(section);
    const Elf_Data *units = data_of(elf_image_section(image, ".debug_info"));
    if (!old || !units)
        return;
    offset_list forms = {0};
    find_forms((struct cursor){old->d_buf, old->d_size}, &forms);
    struct buffer converted = {0};
    size_t done = 0;
    vec_for_each (offset, &forms) {
        buffer_add_bytes(&converted, (const char *)old->d_buf + done, *offset - done);
        buffer_add_bytes(&converted, new_form, sizeof new_form);
        done = *offset + 1;
    }
    buffer_add_bytes(&converted, (const char *)old->d_buf + done, old->d_size - done);
    if (forms.count && section_replace_bytes(section->handle, converted.data, converted.length))
        move_tables(units, &forms);
    else
        buffer_deinit(&converted);
    vec_deinit(&forms);
}
