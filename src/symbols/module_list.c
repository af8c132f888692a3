#include "symbols/module_list.h"

#include "base/intern.h"
#include "base/search.h"
#include "symbols/elf/dynamic.h"
#include "symbols/object_parts.h"
#include "symbols/space_parts.h"

#include <unistd.h>

static uint64_t page_size(void)
{
    return (uint64_t)getpagesize();
}

static const GElf_Phdr *code_segment_behind(const struct object_file *file,
                                            const struct mapping *mapping)
{
    vec_for_each (segment, &file->image.segments)
        if (segment_is_code(segment) &&
            mapping->offset >= align_down(segment->p_offset, page_size()) &&
            mapping->offset < segment->p_offset + segment->p_filesz)
            return segment;
    return NULL;
}

/* The pages that the file's segments take, or only those of its code. */
static struct code_range extent_of(const struct module *module, bool code_only)
{
    struct code_range extent = {UINT64_MAX, 0};
    vec_for_each (segment, &module->file->image.segments) {
        if (code_only ? !segment_is_code(segment) : segment->p_type != PT_LOAD)
            continue;
        target_addr start = module->bias + segment->p_vaddr;
        extent.start = min_u64(extent.start, align_down(start, page_size()));
        extent.end = max_u64(extent.end, align_up(start + segment->p_memsz, page_size()));
    }
    return extent;
}

static bool maps_file_at(const struct mapping_list *list, const struct mapping *like,
                         target_addr address)
{
    vec_for_each (mapping, &list->mappings)
        if (address >= mapping->start && address < mapping->end)
            return mappings_share_file(mapping, like);
    return false;
}

static const struct module *module_from(const struct address_space *space,
                                        const struct mapping *mapping)
{
    for (size_t i = 0; i < space->origins.count; i++) {
        const struct module_origin *origin = &space->origins.items[i];
        if (origin->start == mapping->start && origin->inode == mapping->inode &&
            origin->device == mapping->device)
            return &space->modules.items[i];
    }
    return NULL;
}

static bool start_module(const struct address_space *before, const struct mapping_list *list,
                         const struct mapping *mapping, struct module *module)
{
    const struct module *known = module_from(before, mapping);
    struct object_file *file = known ? known->file : mapping_open(list, mapping);
    const GElf_Phdr *segment = file ? code_segment_behind(file, mapping) : NULL;
    if (!segment)
        return false;
    *module = (struct module){
        .file = file,
        .path = known ? known->path : intern(mapping->path),
        .bias = mapping->start - mapping->offset + segment->p_offset - segment->p_vaddr,
        .start = mapping->start,
        .end = mapping->end,
        .code_start = mapping->start,
        .code_end = mapping->end,
    };
    /* A stray piece of a file, such as the copy that V8 maps of its built-ins, only has names. */
    struct code_range whole = extent_of(module, false);
    if (maps_file_at(list, mapping, whole.start)) {
        module->start = whole.start;
        module->end = whole.end;
        module->is_main = known ? known->is_main : mapping_is_executed_file(list, mapping);
        module->is_patchable = mapping->inode && !mapping->is_shared && file->abi;
    }
    return true;
}

static void add_mapping(struct address_space *space, const struct address_space *before,
                        const struct mapping_list *list, const struct mapping *mapping)
{
    vec_push(&space->executable, (struct code_range){mapping->start, mapping->end});
    if (!space->modules.count || mapping->start >= vec_last(&space->modules).end ||
        mapping->inode != vec_last(&space->origins).inode) {
        struct module module;
        if (!start_module(before, list, mapping, &module))
            return;
        vec_push(&space->modules, module);
        vec_push(&space->origins,
                 (struct module_origin){mapping->start, mapping->device, mapping->inode});
    }
    /* The loader first maps a library's whole span with the rights of its first segment. */
    struct module *module = &vec_last(&space->modules);
    module->code_end = min_u64(mapping->end, extent_of(module, true).end);
}

/* The module that `mapping` is a part of, wherever its code is; false if it has none. */
static bool module_around(const struct mapping_list *list, const struct mapping *mapping,
                          struct module *module)
{
    struct object_file *file = mapping_open(list, mapping);
    if (!file)
        return false;
    vec_for_each (segment, &file->image.segments) {
        if (segment->p_type != PT_LOAD ||
            align_down(segment->p_offset, page_size()) != mapping->offset ||
            segment_is_code(segment))
            continue;
        *module = (struct module){
            .file = file,
            .path = intern(mapping->path),
            .bias = mapping->start - align_down(segment->p_vaddr, page_size()),
            .is_main = mapping_is_executed_file(list, mapping),
        };
        struct code_range whole = extent_of(module, false), code = extent_of(module, true);
        module->start = whole.start;
        module->end = whole.end;
        module->code_start = code.start;
        module->code_end = code.end;
        return code.start < code.end;
    }
    return false;
}

static bool has_module_of(const struct address_space *space, const struct mapping *mapping)
{
    vec_for_each (origin, &space->origins)
        if (origin->inode == mapping->inode && origin->device == mapping->device)
            return true;
    return false;
}

static void add_if_moved(struct address_space *space, const struct mapping_list *list,
                         const struct mapping *data)
{
    struct module moved;
    if (has_module_of(space, data) || !module_around(list, data, &moved))
        return;
    size_t below = COUNT_UP_TO(space->executable.items, space->executable.count, moved.code_start);
    if (!below || space->executable.items[below - 1].end <= moved.code_start ||
        address_space_module_at(space, moved.code_start))
        return;
    size_t at = space->modules.count;
    vec_push(&space->modules, moved);
    vec_push(&space->origins, (struct module_origin){0});
    for (; at && space->modules.items[at - 1].start > moved.start; at--) {
        space->modules.items[at] = space->modules.items[at - 1];
        space->origins.items[at] = space->origins.items[at - 1];
    }
    space->modules.items[at] = moved;
    space->origins.items[at] = (struct module_origin){0, data->device, data->inode};
}

/* A file whose code has all been moved, as to huge pages, has only its data still mapped. */
static void add_moved_modules(struct address_space *space, const struct mapping_list *list)
{
    bool has_main = false;
    vec_for_each (module, &space->modules)
        has_main |= module->is_main;
    vec_for_each (data, &list->mappings) {
        if (!data->inode || data->is_executable || data->is_shared)
            continue;
        bool heads_code = !data->offset && data != &vec_last(&list->mappings) &&
                          data[1].is_executable && data[1].start == data->end;
        if (heads_code || (!has_main && mapping_is_executed_file(list, data)))
            add_if_moved(space, list, data);
    }
}

static bool is_loader(struct object_file *file)
{
    const struct dynamic *dynamic = dynamic_of(file);
    return !dynamic->is_program && !dynamic->interpreter && dynamic->soname;
}

/* After `ld.so PROGRAM`, the kernel takes the loader for the program. */
static void find_main_past_loader(struct address_space *space)
{
    vec_for_each (module, &space->modules)
        if (module->is_main && !is_loader(module->file))
            return;
    vec_for_each (module, &space->modules)
        module->is_main = module->is_patchable && dynamic_of(module->file)->is_program;
}

/*
 * A static program that maps another program, as valgrind does, reads that code and runs a
 * translation of it. A patch there would be translated too.
 */
static void spare_translated_code(struct address_space *space)
{
    const struct module *host = NULL;
    const struct module *guest = NULL;
    vec_for_each (module, &space->modules)
        if (module->is_main && !is_loader(module->file) && !dynamic_of(module->file)->interpreter)
            host = module;
    vec_for_each (module, &space->modules)
        if (host && module->is_patchable && module->file != host->file &&
            dynamic_of(module->file)->is_program)
            guest = module;
    if (!guest)
        return;
    object_file_complain(
        guest->file, "%s is run by %s, which may translate its code: only its syscalls are traced",
        guest->file->name, host->file->name);
    vec_for_each (module, &space->modules)
        module->is_patchable &= module == host;
}

static void keep_unchanged(struct address_space *space, const struct address_space *before,
                           target_addr start)
{
    vec_for_each (range, &before->executable)
        if (range->start >= start)
            vec_push(&space->executable, *range);
    for (size_t i = 0; i < before->modules.count; i++) {
        if (before->modules.items[i].code_start >= start) {
            vec_push(&space->modules, before->modules.items[i]);
            vec_push(&space->origins, before->origins.items[i]);
        }
    }
}

void module_list_fill(struct address_space *space, const struct address_space *before,
                      const struct mapping_list *list, target_addr unchanged)
{
    memset(&space->executable, 0, sizeof space->executable);
    memset(&space->modules, 0, sizeof space->modules);
    memset(&space->origins, 0, sizeof space->origins);
    vec_for_each (mapping, &list->mappings)
        if (mapping->is_executable)
            add_mapping(space, before, list, mapping);
    keep_unchanged(space, before, unchanged);
    find_main_past_loader(space);
    add_moved_modules(space, list);
    spare_translated_code(space);
}

/* Segments that are aligned for larger pages leave room between them, which mmap gives out. */
bool module_has_hole_at(const struct module *module, target_addr address)
{
    if (address >= module->code_start && address < module->code_end)
        return false;
    vec_for_each (segment, &module->file->image.segments) {
        target_addr start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && address >= align_down(start, page_size()) &&
            address < align_up(start + segment->p_memsz, page_size()))
            return false;
    }
    return true;
}
