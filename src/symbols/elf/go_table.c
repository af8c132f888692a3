#include "symbols/elf/go_table.h"

#include "symbols/elf/go_module.h"
#include "symbols/object_parts.h"

enum {
    FLAG_TOP_FRAME = 1,
    FLAG_WRITES_SP = 2,
    FLAG_ASSEMBLY = 4,
    INDEX_ENTRY_SIZE = 8,
    PROGRAM_OF_INLINED_CALLS = 2,
    DATA_OF_INLINED_CALLS = 3,
};

struct go_table {
    size_t function_count;
    target_addr text, function_data;
    unsigned instruction_unit;
    bool has_start_lines;
    struct cursor names, units, paths, programs, functions;
};

static void read_header(struct object_file *file, const struct go_module *module,
                        struct go_table *table)
{
    struct cursor bytes = module->table;
    struct cursor header = bytes;
    unsigned word = file->image.word_size;
    table->has_start_lines = cursor_unsigned(&header, 4) == GO_MAGIC_1_20;
    table->instruction_unit = cursor_unsigned(&header, 4) >> 16 & 0xff;
    uint64_t function_count = cursor_unsigned(&header, word);
    cursor_take(&header, 2 * (uint64_t)word); /* nfiles, textStart */
    table->text = module->text;
    table->function_data = module->function_data;
    struct cursor *parts[] = {&table->names, &table->units, &table->paths, &table->programs,
                              &table->functions};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = cursor_from(bytes, cursor_unsigned(&header, word));
    table->function_count = min_u64(function_count, table->functions.left / INDEX_ENTRY_SIZE);
}

static const struct go_table *table_of(struct object_file *file)
{
    if (!file->go_table) {
        file->go_table = NEW(struct go_table);
        struct go_module module;
        if (go_module_find(file, &module))
            read_header(file, &module, file->go_table);
    }
    return file->go_table;
}

static target_addr start_of(const struct go_table *table, size_t index)
{
    struct cursor entry = cursor_from(table->functions, index * INDEX_ENTRY_SIZE);
    return table->text + cursor_unsigned(&entry, 4);
}

bool go_function_by_index(struct object_file *file, size_t index, struct go_function *function)
{
    const struct go_table *table = table_of(file);
    if (index >= table->function_count)
        return false;
    struct cursor entry = cursor_from(table->functions, index * INDEX_ENTRY_SIZE + 4);
    struct cursor record = cursor_from(table->functions, cursor_unsigned(&entry, 4) + 4);
    function->start = start_of(table, index);
    function->end = start_of(table, index + 1);
    function->name = cursor_string_at(table->names, cursor_unsigned(&record, 4));
    cursor_take(&record, 8); /* args, deferreturn */
    function->frame_sizes = (uint32_t)cursor_unsigned(&record, 4);
    function->files = (uint32_t)cursor_unsigned(&record, 4);
    function->lines = (uint32_t)cursor_unsigned(&record, 4);
    uint64_t program_count = cursor_unsigned(&record, 4);
    function->unit = (uint32_t)cursor_unsigned(&record, 4);
    cursor_take(&record, table->has_start_lines ? 5 : 1); /* startLine, funcID */
    uint64_t flags = cursor_unsigned(&record, 1);
    function->is_outermost = flags & FLAG_TOP_FRAME;
    function->is_assembly = flags & FLAG_ASSEMBLY;
    function->switches_stack = flags & FLAG_WRITES_SP;
    uint64_t data_count = cursor_unsigned(&record, 2) >> 8;
    function->programs = cursor_take(&record, program_count * 4);
    function->data = cursor_take(&record, data_count * 4);
    return !record.failed && function->start <= function->end;
}

bool go_function_at(struct object_file *file, target_addr address, struct go_function *function)
{
    const struct go_table *table = table_of(file);
    size_t low = 0;
    for (size_t high = table->function_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (start_of(table, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && go_function_by_index(file, low - 1, function) && address < function->end;
}

/* A program is pairs of varints: a zigzag change of the value, and how much code it holds for. */
static bool value_at(const struct go_table *table, uint32_t program, target_addr distance,
                     int32_t *result)
{
    struct cursor pairs = cursor_from(table->programs, program);
    uint32_t value = UINT32_MAX;
    for (target_addr covered = 0; program;) {
        uint32_t change = (uint32_t)cursor_uleb128(&pairs);
        if (pairs.failed || (change == 0 && covered))
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        covered += cursor_uleb128(&pairs) * table->instruction_unit;
        if (distance < covered) {
            *result = (int32_t)value;
            return *result >= 0;
        }
    }
    return false;
}

bool go_frame_size(struct object_file *file, const struct go_function *function,
                   target_addr address, int32_t *size)
{
    return value_at(table_of(file), function->frame_sizes, address - function->start, size);
}

bool go_source_line(struct object_file *file, target_addr address, const char **path,
                    unsigned *line)
{
    const struct go_table *table = table_of(file);
    struct go_function function;
    int32_t file_number;
    int32_t line_number;
    if (!go_function_at(file, address, &function) ||
        !value_at(table, function.files, address - function.start, &file_number) ||
        !value_at(table, function.lines, address - function.start, &line_number))
        return false;
    struct cursor entry =
        cursor_from(table->units, ((uint64_t)function.unit + (uint64_t)file_number) * 4);
    *path = cursor_string_at(table->paths, cursor_unsigned(&entry, 4));
    *line = (unsigned)line_number;
    return !entry.failed && **path;
}

static struct cursor function_data(struct object_file *file, const struct go_function *function,
                                   unsigned index)
{
    struct cursor entry = cursor_from(function->data, (uint64_t)index * 4);
    uint64_t offset = cursor_unsigned(&entry, 4);
    if (entry.failed || offset == UINT32_MAX)
        return (struct cursor){0};
    return elf_image_at(&file->image, table_of(file)->function_data + offset);
}

bool go_inlined_at(struct object_file *file, target_addr address, const char **name,
                   target_addr *call)
{
    const struct go_table *table = table_of(file);
    struct go_function function;
    if (!go_function_at(file, address, &function))
        return false;
    struct cursor program = cursor_from(function.programs, (uint64_t)PROGRAM_OF_INLINED_CALLS * 4);
    int32_t index;
    if (!value_at(table, (uint32_t)cursor_unsigned(&program, 4), address - function.start, &index))
        return false;
    /* Go 1.20 took the parent, file and line from before the name, and put a line at the end. */
    uint64_t size = table->has_start_lines ? 16 : 20;
    struct cursor record = cursor_from(function_data(file, &function, DATA_OF_INLINED_CALLS),
                                       (uint64_t)index * size + (table->has_start_lines ? 4 : 12));
    *name = cursor_string_at(table->names, cursor_unsigned(&record, 4));
    *call = function.start + cursor_unsigned(&record, 4);
    return !record.failed && **name && *call < function.end && *call != address;
}

bool go_uses_registers_at(struct object_file *file, target_addr address)
{
    struct go_function function;
    return file->image.word_size == sizeof(uint64_t) && go_function_at(file, address, &function);
}
