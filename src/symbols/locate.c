#include "base/buffer.h"
#include "base/intern.h"
#include "symbols/demangle.h"
#include "symbols/elf/frame_index.h"
#include "symbols/elf/go_table.h"
#include "symbols/elf/import_sites.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/location_parts.h"
#include "symbols/object_parts.h"
#include "symbols/perf_map.h"
#include "symbols/space_parts.h"

/* Locations outside every module, by a hash of their address and name. */
static struct map generated;

struct location_record *location_create(struct object_file *file, target_addr address,
                                        bool is_return_address)
{
    static uint32_t next_id;
    struct location_record *record = NEW(struct location_record);
    record->is_return_address = is_return_address;
    record->location = (struct location){
        .id = next_id++,
        .label = intern("[unknown]"),
        .file = file,
        .object = file ? file->known_as : NULL,
        .address = address,
    };
    return record;
}

static void give_name(struct location *location, const char *symbol, target_addr start)
{
    location->symbol = intern(symbol);
    location->function = demangle(symbol, DEMANGLE_FULL);
    location->label = demangle(symbol, DEMANGLE_PLAIN);
    location->offset = location->address - start;
}

static const struct symbol *code_symbol_at(struct object_file *file, target_addr address)
{
    const struct symbol_table *table = all_symbols(file);
    const struct symbol *symbol = symbol_at(&table->code, address);
    if (symbol)
        return symbol;
    /* Assembly often gives no size. Such a symbol reaches as far as nothing else is known to. */
    symbol = symbol_before(&table->code, address);
    if (symbol && !symbol->size && table->is_complete &&
        symbol->address + 1 >= decodable_range(file, address).start &&
        !object_file_in_plt(file, address))
        return symbol;
    return NULL;
}

static bool name_plt_stub(struct location *location)
{
    const char *import = plt_stub_import(location->file, location->address);
    if (!import)
        return false;
    AUTO_FREE char *name = xasprintf("%s@plt", demangle(import, DEMANGLE_PLAIN));
    give_name(location, name, location->address);
    return true;
}

static void name_code(struct location *location, target_addr address)
{
    struct object_file *file = location->file;
    struct go_function function;
    if (go_function_at(file, address, &function))
        location->language = LANGUAGE_GO;
    const struct symbol *symbol = code_symbol_at(file, address);
    if (symbol) {
        give_name(location, symbol->name, symbol->address);
    } else if (!name_plt_stub(location)) {
        const struct code_range *range = frame_index_find(file, address);
        AUTO_FREE char *object = xasprintf(*file->name == '[' ? "%s" : "[%s]", file->name);
        location->label = range ? unnamed_function_label(file, range->start) : intern(object);
    }
}

static struct location_record *locate_in_file(struct object_file *file, target_addr address,
                                              bool is_return_address)
{
    uint64_t key = pc_key(address, is_return_address);
    struct location_record *record = map_get(&file->locations, key);
    if (!record) {
        record = location_create(file, address, is_return_address);
        map_put(&file->locations, key, record);
        name_code(&record->location, address - is_return_address);
    }
    return record;
}

static struct location_record *locate_generated(const struct perf_map_entry *entry, target_addr pc)
{
    uint64_t identity[] = {pc, entry ? (uintptr_t)entry->name : 0};
    uint64_t key = hash_bytes(identity, sizeof identity);
    struct location_record *record = map_get(&generated, key);
    if (!record) {
        record = location_create(NULL, pc, false);
        map_put(&generated, key, record);
        if (entry)
            give_name(&record->location, entry->name, entry->start);
    }
    return record;
}

static const struct location *locate(struct address_space *space, target_addr pc,
                                     bool is_return_address)
{
    address_space_refresh(space);
    struct location_record *record = map_get(&space->locations, pc_key(pc, is_return_address));
    if (record)
        return &record->location;
    const struct module *module = address_space_module_at(space, pc);
    if (module) {
        record = locate_in_file(module->file, pc - module->bias, is_return_address);
    } else if (space->is_restored) {
        record = locate_generated(NULL, pc);
    } else {
        if (!space->perf_map)
            space->perf_map = perf_map_create(space->tid);
        record = locate_generated(
            perf_map_find(space->perf_map, space->tid, pc - is_return_address), pc);
    }
    map_put(&space->locations, pc_key(pc, is_return_address), record);
    return &record->location;
}

const struct location *locate_code(struct address_space *space, target_addr pc)
{
    return locate(space, pc, false);
}

const struct location *locate_return(struct address_space *space, target_addr return_address)
{
    return locate(space, return_address, true);
}

const struct location *locate_in_source(enum language language, struct source_frame source)
{
    static struct map places; /* by a hash of these */
    uint64_t identity[] = {language, (uintptr_t)source.function, (uintptr_t)source.file,
                           source.line, source.is_inlined};
    uint64_t key = hash_bytes(identity, sizeof identity);
    struct location_record *record = map_get(&places, key);
    if (record)
        return &record->location;
    record = location_create(NULL, 0, false);
    map_put(&places, key, record);
    struct location *location = &record->location;
    if (!source.label)
        source.label = source.function ? source.function : location->label;
    location->language = language;
    location->symbol = location->function = source.function;
    location->label = source.label;
    record->source = xmemdup(&source, sizeof source);
    record->source_count = 1;
    return location;
}

const char *language_name(enum language language)
{
    static const char *const names[] = {
        [LANGUAGE_PYTHON] = "python",
        [LANGUAGE_JAVA] = "java",
        [LANGUAGE_JAVASCRIPT] = "javascript",
        [LANGUAGE_GO] = "go",
    };
    return names[language];
}

const struct location *locate_data(struct address_space *space, target_addr address)
{
    if (space->is_restored)
        return locate_code(space, address);
    const struct module *module = address_space_module_at(space, address);
    if (!module)
        return &locate_generated(NULL, 0)->location;
    struct object_file *file = module->file;
    address -= module->bias;
    const struct symbol *symbol = symbol_at(&all_symbols(file)->data, address);
    if (!symbol)
        return &locate_generated(NULL, 0)->location;
    struct location *location = &locate_in_file(file, address, false)->location;
    /* As code, it may have been taken for part of a last function that has no size. */
    if (location->symbol != intern(symbol->name))
        give_name(location, symbol->name, symbol->address);
    return location;
}

const char *location_called_import(const struct location *location)
{
    struct location_record *record = CONTAINER_OF(location, struct location_record, location);
    if (!record->knows_import && location->file) {
        const char *symbol = import_called_before(location->file, location->address);
        record->called_import = symbol ? demangle(symbol, DEMANGLE_PLAIN) : NULL;
    }
    record->knows_import = true;
    return record->called_import;
}
