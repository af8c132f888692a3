#include "base/search.h"
#include "symbols/elf/dynamic.h"
#include "symbols/elf/file_bytes.h"
#include "symbols/elf/frame_index.h"
#include "symbols/mappings.h"
#include "symbols/module_list.h"
#include "symbols/object_parts.h"
#include "symbols/perf_map.h"
#include "symbols/runtimes/runtimes.h"
#include "symbols/space_parts.h"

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
    module_list_fill(space, &before, &list, unchanged);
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

const struct module *address_space_module_at(struct address_space *space, target_addr address)
{
    address_space_refresh(space);
    /* From the top, as one module may lie in a hole of another. */
    for (size_t i = space->modules.count; i-- > 0;) {
        const struct module *module = &space->modules.items[i];
        if (address >= module->start && address < module->end &&
            !module_has_hole_at(module, address))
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
