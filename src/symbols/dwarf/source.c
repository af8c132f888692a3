/* Files, lines and inlined functions, from DWARF or Go's table. */
#include "base/intern.h"
#include "symbols/demangle.h"
#include "symbols/elf/go_table.h"
#include "symbols/location_parts.h"
#include "symbols/object_parts.h"

#include <dwarf.h>

enum {
    MOST_NESTED_SCOPES = 256
};

typedef VEC(Dwarf_Die) die_list;
typedef VEC(struct source_frame) source_list;

static bool holds_code(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_lexical_block;
}

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
}

/* Appends the functions under `parent` that hold `address`, outermost first. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_NESTED_SCOPES */
static bool find_scopes(Dwarf_Die *parent, target_addr address, unsigned depth, die_list *scopes)
{
    Dwarf_Die die;
    if (depth > MOST_NESTED_SCOPES || dwarf_child(parent, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        if (holds_code(tag) && dwarf_haspc(&die, address) > 0) {
            if (tag != DW_TAG_lexical_block)
                vec_push(scopes, die);
            find_scopes(&die, address, depth + 1, scopes);
            return true;
        }
        if (!scopes->count && may_hold_functions(tag) &&
            find_scopes(&die, address, depth + 1, scopes))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), value) == 0;
}

static void name_from(Dwarf_Die *function, struct source_frame *frame)
{
    const char *name = string_attribute(function, DW_AT_linkage_name);
    if (!name || *name != '_' || (name[1] != 'Z' && name[1] != 'R'))
        name = string_attribute(function, DW_AT_name);
    if (name) {
        frame->function = demangle(name, DEMANGLE_FULL);
        frame->label = demangle(name, DEMANGLE_PLAIN);
    }
}

static void place_at_call(Dwarf_Die *unit, Dwarf_Die *inlined, struct source_frame *frame)
{
    Dwarf_Files *files;
    Dwarf_Word index;
    Dwarf_Word line;
    if (!number_attribute(inlined, DW_AT_call_file, &index) ||
        !number_attribute(inlined, DW_AT_call_line, &line) ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return;
    const char *path = dwarf_filesrc(files, index, NULL, NULL);
    frame->file = path ? intern(path) : NULL;
    frame->line = path ? (unsigned)line : 0;
}

static bool has_corrupt_lines(Dwarf_Die *unit)
{
    Dwarf_Lines *lines;
    size_t count;
    return dwarf_hasattr(unit, DW_AT_stmt_list) && dwarf_getsrclines(unit, &lines, &count) != 0;
}

static void place_at_address(Dwarf_Die *unit, target_addr address, struct source_frame *frame)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    const char *path = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number;
    if (path && dwarf_lineno(line, &number) == 0) {
        frame->file = intern(path);
        frame->line = (unsigned)number;
    }
}

/* Appends the inlined frames, and leaves `frame` at the place in the function that holds them. */
static void read_dwarf(struct object_file *file, Dwarf_Die *unit, target_addr address,
                       source_list *frames, struct source_frame *frame)
{
    place_at_address(unit, address, frame);
    Dwarf_Die whole = object_file_whole_unit(file, unit);
    die_list scopes = {0};
    find_scopes(&whole, address, 0, &scopes);
    for (size_t i = scopes.count; i-- > 0;) {
        Dwarf_Die *scope = &scopes.items[i];
        name_from(scope, frame);
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            break;
        frame->is_inlined = true;
        vec_push(frames, *frame);
        *frame = (struct source_frame){.label = intern("[unknown]")};
        place_at_call(unit, scope, frame);
    }
    vec_deinit(&scopes);
}

/* As read_dwarf, which is slower, and has other lines than Go's own tracebacks under cgo. */
static bool read_go_table(struct object_file *file, target_addr address, source_list *frames,
                          struct source_frame *frame)
{
    const char *path;
    const char *inlined;
    while (go_source_line(file, address, &path, &frame->line)) {
        frame->file = intern(path);
        if (frames->count == MOST_NESTED_SCOPES ||
            !go_inlined_at(file, address, &inlined, &address))
            return true;
        frame->function = frame->label = intern(inlined);
        frame->is_inlined = true;
        vec_push(frames, *frame);
        *frame = (struct source_frame){.label = intern("[unknown]")};
    }
    return frames->count > 0;
}

static void read_source(struct location_record *record)
{
    const struct location *location = &record->location;
    struct object_file *file = location->file;
    target_addr address = location->address - record->is_return_address;
    source_list frames = {0};
    struct source_frame frame = {.label = intern("[unknown]")};
    Dwarf_Die unit;
    if (file && !read_go_table(file, address, &frames, &frame) &&
        object_file_unit_at(file, address, &unit)) {
        if (has_corrupt_lines(&unit))
            object_file_complain(file, "some line tables of %s are corrupt", file->path);
        read_dwarf(file, &unit, address, &frames, &frame);
    }
    /* The symbol is the better name: it is the public one, and has its namespaces. */
    if (location->function || !frame.function) {
        frame.function = location->function;
        frame.label = location->label;
    }
    vec_push(&frames, frame);
    record->source = xmemdup(frames.items, frames.count * sizeof frame);
    record->source_count = frames.count;
    vec_deinit(&frames);
}

const struct source_frame *location_source(const struct location *location, size_t *count)
{
    struct location_record *record = CONTAINER_OF(location, struct location_record, location);
    if (!record->source)
        read_source(record);
    *count = record->source_count;
    return record->source;
}
