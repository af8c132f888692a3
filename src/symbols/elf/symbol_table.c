#include "symbols/elf/symbol_table.h"

#include "base/intern.h"
#include "base/search.h"
#include "symbols/dwarf/debug_file.h"
#include "symbols/elf/dynamic.h"
#include "symbols/elf/go_table.h"
#include "symbols/object_parts.h"

enum {
    /* How far back to look for a symbol that encloses smaller ones. */
    MOST_NESTED_SYMBOLS = 16
};

/* Prefers write to __write, an exported name to a local one, and then the shorter. */
static uint32_t obscurity_of(const char *name, const GElf_Sym *raw, enum symbol_kind kind)
{
    uint32_t underscores = strncmp(name, "_Z", 2) == 0 ? 0 : min_u64(strspn(name, "_"), 3);
    return (uint32_t)(kind == SYMBOL_LABEL) << 24 | (uint32_t)(raw->st_size == 0) << 23 |
           (uint32_t)(GELF_ST_BIND(raw->st_info) == STB_LOCAL) << 22 | underscores << 20 |
           (uint32_t)strnlen(name, 0xffff);
}

static bool kind_of(const struct object_file *file, const GElf_Sym *raw, enum symbol_kind *kind)
{
    switch (GELF_ST_TYPE(raw->st_info)) {
    case STT_OBJECT:
        *kind = SYMBOL_DATA;
        return true;
    case STT_FUNC:
        *kind = SYMBOL_FUNCTION;
        break;
    case STT_GNU_IFUNC:
        *kind = SYMBOL_RESOLVER;
        break;
    case STT_NOTYPE:
        *kind = SYMBOL_LABEL;
        break;
    default:
        return false;
    }
    return elf_image_code_segment_at(&file->image, raw->st_value) != NULL;
}

static void add_symbol(struct symbol_table *table, const struct object_file *file, const char *name,
                       const GElf_Sym *raw, uint32_t source)
{
    enum symbol_kind kind;
    if (!name || !*name || raw->st_shndx == SHN_UNDEF || raw->st_shndx == SHN_ABS ||
        !kind_of(file, raw, &kind))
        return;
    /* Such as $x and $d, which only mark where code and data begin. */
    if (kind == SYMBOL_LABEL && *name == '$')
        return;
    const char *version = strchr(name + 1, '@');
    if (version)
        name = intern_bytes(name, (size_t)(version - name));
    symbol_list *list = kind == SYMBOL_DATA ? &table->data : &table->code;
    /* The linker makes hidden symbols local, though other source files use them. */
    bool is_static =
        GELF_ST_BIND(raw->st_info) == STB_LOCAL && GELF_ST_VISIBILITY(raw->st_other) == STV_DEFAULT;
    vec_push(list, (struct symbol){raw->st_value, raw->st_size, name, kind,
                                   obscurity_of(name, raw, kind), is_static ? source : 0});
}

/* `image` is the file's own, or one that was split from it. */
static bool add_symtab(struct symbol_table *table, struct object_file *file,
                       const struct elf_image *image)
{
    const struct elf_section *section = image ? elf_image_section(image, ".symtab") : NULL;
    if (!section)
        return false;
    Elf_Data *data = elf_getdata(section->handle, NULL);
    GElf_Sym raw;
    int index = 1;
    uint32_t source = 0;
    for (; data && gelf_getsym(data, index, &raw); index++) {
        const char *name = elf_strptr(image->elf, section->header.sh_link, raw.st_name);
        if (!name)
            object_file_complain(file, "the symbol table of %s is corrupt", file->path);
        /* Each source file's statics follow its name. GNU ld's own follow an empty one. */
        if (GELF_ST_TYPE(raw.st_info) == STT_FILE)
            source = name && *name ? (uint32_t)index : 0;
        add_symbol(table, file, name, &raw, source);
    }
    return index > 1;
}

static void add_dynamic_symbols(struct symbol_table *table, struct object_file *file)
{
    size_t count = dynamic_symbol_count(file);
    for (size_t i = 1; i < count; i++) {
        GElf_Sym raw;
        const char *name = dynamic_symbol(file, i, &raw);
        add_symbol(table, file, name, &raw, 0);
    }
}

static void add_go_functions(struct symbol_table *table, struct object_file *file)
{
    struct go_function function;
    for (size_t i = 0; go_function_by_index(file, i, &function); i++) {
        GElf_Sym raw = {
            .st_info = GELF_ST_INFO(STB_GLOBAL, STT_FUNC),
            .st_shndx = 1,
            .st_value = function.start,
            .st_size = function.end - function.start,
        };
        add_symbol(table, file, function.name, &raw, 0);
    }
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;
    if (a->address != b->address)
        return compare_u64(a->address, b->address);
    return a->obscurity != b->obscurity ? compare_u64(a->obscurity, b->obscurity)
                                        : strcmp(a->name, b->name);
}

static void sort_table(struct symbol_table *table)
{
    vec_sort_by_address(&table->code, compare_symbols);
    vec_sort_by_address(&table->data, compare_symbols);
}

const struct symbol_table *own_symbols(struct object_file *file)
{
    if (file->own_symbols)
        return file->own_symbols;
    struct symbol_table *table = file->own_symbols = NEW(struct symbol_table);
    table->is_complete = add_symtab(table, file, &file->image);
    add_dynamic_symbols(table, file);
    if (!table->is_complete)
        add_go_functions(table, file);
    sort_table(table);
    return table;
}

const struct symbol_table *all_symbols(struct object_file *file)
{
    if (file->all_symbols)
        return file->all_symbols;
    if (elf_image_section(&file->image, ".symtab"))
        return own_symbols(file);
    struct symbol_table *table = file->all_symbols = NEW(struct symbol_table);
    table->is_complete = add_symtab(table, file, separate_debug_image(file)) ||
                         add_symtab(table, file, mini_debug_image(file));
    add_dynamic_symbols(table, file);
    if (!table->is_complete)
        add_go_functions(table, file);
    sort_table(table);
    return table;
}

const struct symbol *symbol_before(const symbol_list *symbols, target_addr address)
{
    size_t at = COUNT_UP_TO(symbols->items, symbols->count, address);
    if (!at--)
        return NULL;
    while (at && symbols->items[at - 1].address == symbols->items[at].address)
        at--;
    return &symbols->items[at];
}

const struct symbol *symbol_at(const symbol_list *symbols, target_addr address)
{
    const struct symbol *symbol = symbol_before(symbols, address);
    for (int tries = 0; symbol && tries < MOST_NESTED_SYMBOLS; tries++) {
        if (address - symbol->address < max_u64(symbol->size, 1))
            return symbol;
        symbol = symbol->address ? symbol_before(symbols, symbol->address - 1) : NULL;
    }
    return NULL;
}

const struct symbol *symbol_named(const symbol_list *symbols, const char *name)
{
    vec_for_each (symbol, symbols)
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    return NULL;
}

target_addr object_file_function_address(struct object_file *file, const char *symbol)
{
    const struct symbol *found = symbol_named(&all_symbols(file)->code, symbol);
    return found ? found->address : 0;
}
