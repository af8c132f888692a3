#include "base/intern.h"
#include "base/search.h"
#include "symbols/elf/dynamic.h"
#include "symbols/elf/file_bytes.h"
#include "symbols/elf/frame_index.h"
#include "symbols/mappings.h"
#include "symbols/object_parts.h"
#include "symbols/perf_map.h"
#include "symbols/runtimes/runtimes.h"
#include "symbols/space_parts.h"

#include <unistd.h>

static size_t live_spaces;

static void count_as_user(const struct address_space *space, int change)
{
    vec_for_each (module, &space->modules)
        file_bytes_count_user(module->file->image.bytes.at, change);
}

struct address_space *address_space_create(pid_t tid)
{
    live_spaces++;
    struct address_space *space = NEW(struct address_space);
    address_space_invalidate(space, tid);
    return space;
}

struct address_space *address_space_create_saved(const struct saved_process *saved)
{
    struct address_space *space = address_space_create(0);
    space->saved = saved;
    return space;
}

struct address_space *address_space_clone(const struct address_space *parent, pid_t tid)
{
    struct address_space *space = address_space_create(tid);
    vec_copy(&space->modules, &parent->modules);
    count_as_user(space, 1);
    vec_copy(&space->origins, &parent->origins);
    vec_copy(&space->executable, &parent->executable);
    vec_copy(&space->recorded, &parent->recorded);
    space->is_recorded = parent->is_recorded;
    space->stale_below = parent->stale_below;
    space->errno_offset = parent->errno_offset;
    return space;
}

static void forget_lookups(struct address_space *space)
{
    map_deinit(&space->locations);
    map_deinit(&space->unwind_rules);
    space->version = 0;
}

uint64_t address_space_version(struct address_space *space)
{
    static uint64_t latest;
    address_space_refresh(space);
    return space->version ? space->version : (space->version = ++latest);
}

void address_space_destroy(struct address_space *space)
{
    if (!space)
        return;
    count_as_user(space, -1);
    /* After the last one, xtrace is about to exit or has yet to attach. */
    if (--live_spaces)
        file_bytes_release_unused();
    forget_lookups(space);
    map_deinit_and_free(&space->extents);
    perf_map_destroy(space->perf_map);
    runtimes_destroy(space->runtimes);
    vec_deinit(&space->modules);
    vec_deinit(&space->origins);
    vec_deinit(&space->executable);
    vec_deinit(&space->tracer_memory);
    vec_deinit(&space->recorded);
    free(space);
}

void address_space_add_tracer_memory(struct address_space *space, struct address_range range)
{
    vec_push(&space->tracer_memory, range);
}

void address_space_forget_tracer_memory(struct address_space *space)
{
    space->tracer_memory.count = 0;
}

const struct address_range *address_space_tracer_memory(const struct address_space *space,
                                                        size_t *count)
{
    *count = space->tracer_memory.count;
    return space->tracer_memory.items;
}

void address_space_invalidate(struct address_space *space, pid_t tid)
{
    address_space_invalidate_below(space, tid, UINT64_MAX);
}

void address_space_invalidate_below(struct address_space *space, pid_t tid, target_addr end)
{
    space->tid = tid;
    space->stale_below = max_u64(space->stale_below, end);
}

void address_space_expire(struct address_space *space)
{
    space->stale_below = UINT64_MAX;
}

void address_space_begin_recording(struct address_space *space)
{
    space->recorded.count = 0;
    space->is_recorded = true;
}

void address_space_record(struct address_space *space, const struct mapping *mapping)
{
    if (!space->is_recorded || !mapping->inode)
        return;
    size_t kept = 0;
    vec_for_each (earlier, &space->recorded)
        if (earlier->end <= mapping->start || earlier->start >= mapping->end)
            space->recorded.items[kept++] = *earlier;
    space->recorded.count = kept;
    vec_push(&space->recorded, *mapping);
    vec_sort(&space->recorded, compare_leading_addresses);
}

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

static bool same_modules(const struct address_space *a, const struct address_space *b)
{
    if (a->modules.count != b->modules.count)
        return false;
    for (size_t i = 0; i < a->modules.count; i++)
        if (a->modules.items[i].file != b->modules.items[i].file ||
            a->modules.items[i].bias != b->modules.items[i].bias)
            return false;
    return true;
}

/* The start of the lowest module that lies above all changes and all the modules before it. */
static target_addr start_of_unchanged(const struct address_space *space)
{
    target_addr end = space->stale_below;
    vec_for_each (module, &space->modules) {
        if (module->start >= end)
            return module->start;
        end = max_u64(end, module->end);
    }
    return UINT64_MAX;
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

void address_space_reread(struct address_space *space)
{
    target_addr unchanged = start_of_unchanged(space);
    space->stale_below = 0;
    CLEANUP(mapping_list_deinit) struct mapping_list list;
    if (space->saved ? !mapping_list_init_saved(&list, space->saved)
                     : !mapping_list_init_below(&list, space->tid, unchanged)) {
        if (!space->recorded.count)
            return;
        vec_copy(&list.mappings, &space->recorded);
    }
    struct address_space before = *space;
    memset(&space->executable, 0, sizeof space->executable);
    memset(&space->modules, 0, sizeof space->modules);
    memset(&space->origins, 0, sizeof space->origins);
    vec_for_each (mapping, &list.mappings)
        if (mapping->is_executable)
            add_mapping(space, &before, &list, mapping);
    keep_unchanged(space, &before, unchanged);
    find_main_past_loader(space);
    add_moved_modules(space, &list);
    spare_translated_code(space);
    if (!same_modules(space, &before)) {
        forget_lookups(space);
        count_as_user(space, 1);
        count_as_user(&before, -1);
        if (space->modules.count < before.modules.count)
            file_bytes_release_unused();
    }
    vec_deinit(&before.executable);
    vec_deinit(&before.modules);
    vec_deinit(&before.origins);
}

const struct module *address_space_modules(struct address_space *space, size_t *count)
{
    address_space_refresh(space);
    *count = space->modules.count;
    return space->modules.items;
}

/* Segments that are aligned for larger pages leave room between them, which mmap gives out. */
static bool is_in_hole(const struct module *module, target_addr address)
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

const struct module *address_space_module_at(struct address_space *space, target_addr address)
{
    address_space_refresh(space);
    /* From the top, as one module may lie in a hole of another. */
    for (size_t i = space->modules.count; i-- > 0;) {
        const struct module *module = &space->modules.items[i];
        if (address >= module->start && address < module->end && !is_in_hole(module, address))
            return module;
    }
    return NULL;
}

bool module_function_bounds(const struct module *module, target_addr address, target_addr *start,
                            target_addr *end)
{
    struct code_range range;
    if (!function_range(module->file, address - module->bias, &range))
        return false;
    *start = range.start + module->bias;
    *end = range.end + module->bias;
    return true;
}

struct code_extent address_space_code_at(struct address_space *space, target_addr address)
{
    const struct code_extent *restored = map_get(&space->extents, address);
    struct code_extent extent = restored ? *restored : (struct code_extent){0};
    const struct module *module = address_space_module_at(space, address);
    if (module) {
        extent.is_in_program = module->is_main;
        module_function_bounds(module, address, &extent.function.start, &extent.function.end);
    }
    return extent;
}

const char *address_space_program(struct address_space *space)
{
    address_space_refresh(space);
    vec_for_each (module, &space->modules)
        if (module->is_main)
            return module->file->name;
    return space->program;
}

size_t address_space_read(const struct address_space *space, target_addr address, void *out,
                          size_t size)
{
    struct process_memory process = process_memory_of(space->tid);
    return space->is_restored ? 0 : process.memory.read(&process.memory, address, out, size);
}

static bool errno_offset_from(const struct module *module, pid_t tid, int64_t *offset)
{
    static const char name[] = "__errno_location";
    struct object_file *file = module->file;
    const struct dynamic *dynamic = dynamic_of(file);
    bool is_c_library = strncmp(file->name, "libc.", 5) == 0 ||
                        strncmp(file->name, "libc-", 5) == 0 ||
                        strncmp(file->name, "ld-musl", 7) == 0;
    if (!file->abi || !(is_c_library || (module->is_main && !dynamic->interpreter)))
        return false;
    target_addr address = dynamic_address_of(file, name);
    if (!address && module->is_main)
        address = object_file_function_address(file, name);
    if (!address)
        return false;
    struct code code = object_file_code(file, address, UINT64_MAX);
    code.address += module->bias;
    struct process_memory process = process_memory_of(tid);
    return file->abi->linkage->errno_offset(code, &process.memory, offset);
}

bool address_space_errno_offset(struct address_space *space, int64_t *offset)
{
    if (!space->errno_offset) {
        address_space_refresh(space);
        vec_for_each (module, &space->modules)
            if (errno_offset_from(module, space->tid, offset))
                space->errno_offset = *offset;
    }
    *offset = space->errno_offset;
    return *offset != 0;
}
