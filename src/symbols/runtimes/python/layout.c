#include "symbols/runtimes/python/layout.h"

#include "symbols/elf/dynamic.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/object_parts.h"

enum {
    FINAL_RELEASE = 0xf,
    FIRST_WITH_TABLE = 13,
    TABLE_FREE_THREADED = 16,
};

target_addr python_symbol(struct object_file *file, const char *name)
{
    target_addr address = dynamic_address_of(file, name);
    /* A program that embeds the interpreter need export nothing. */
    if (address || !elf_image_section(&file->image, ".PyRuntime"))
        return address;
    const struct symbol_table *table = own_symbols(file);
    const struct symbol *symbol = symbol_named(&table->data, name);
    if (!symbol)
        symbol = symbol_named(&table->code, name);
    return symbol ? symbol->address : 0;
}

/* As PY_VERSION_HEX, or 0. Before 3.11 it is told by the functions that each version added. */
static uint32_t version_of(struct object_file *file)
{
    target_addr address = python_symbol(file, "Py_Version");
    if (address) {
        struct cursor bytes = elf_image_at(&file->image, address);
        return (uint32_t)cursor_unsigned(&bytes, 4);
    }
    if (python_symbol(file, "Py_NewRef"))
        return 0x030a00f0;
    return python_symbol(file, "PyFrame_GetBack") ? 0x030900f0 : 0;
}

static uint32_t table_entry(struct cursor table, uint32_t place)
{
    struct cursor entry = cursor_from(table, place);
    return (uint32_t)cursor_unsigned(&entry, 8);
}

static void read_table(struct cursor table, struct python_states *states)
{
    uint32_t *members[] = {&states->interpreters, &states->next_interpreter,
                           &states->threads,      &states->modules,
                           &states->gil,          &states->next_thread,
                           &states->interpreter,  &states->pthread,
                           &states->tid,          &states->frame};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        *members[i] = table_entry(table, *members[i]);
}

static bool find_row(struct object_file *file, uint32_t version, struct python_layout *layout)
{
    unsigned minor = version >> 16 & 0xff;
    /* A build that lists every object has a longer header in each. */
    if (version >> 24 != 3 || (version >> 4 & 0xf) != FINAL_RELEASE ||
        file->image.word_size != sizeof(uint64_t) ||
        (minor < FIRST_WITH_TABLE && python_symbol(file, "_Py_ForgetReference")))
        return false;
    struct cursor table = elf_image_at(&file->image, python_symbol(file, "_PyRuntime"));
    bool has_table = minor >= FIRST_WITH_TABLE;
    bool is_free_threaded = has_table && table_entry(table, TABLE_FREE_THREADED);
    for (const struct python_layout *row = python_layouts; row->minor; row++) {
        if (row->minor != minor || row->is_free_threaded != is_free_threaded)
            continue;
        *layout = *row;
        if (has_table)
            read_table(table, &layout->states);
        return true;
    }
    return false;
}

bool python_layout_find(struct object_file *file, struct python_layout *layout)
{
    uint32_t version = version_of(file);
    if (find_row(file, version, layout))
        return true;
    AUTO_FREE char *number =
        version ? xasprintf("%u.%u", version >> 24, version >> 16 & 0xff) : xstrdup("3.8 or older");
    object_file_complain(file,
                         "%s is Python %s, so only its native frames are shown: xtrace knows "
                         "64-bit releases of 3.9 to 3.14",
                         file->path, number);
    return false;
}
