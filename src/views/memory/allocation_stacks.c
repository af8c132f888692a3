#include "views/memory/allocation_stacks.h"

#include "base/map.h"

bool frame_is_in_library(const struct path_frame *frame, const char *prefix)
{
    return frame->object && strncmp(frame->object, prefix, strlen(prefix)) == 0;
}

bool frame_is_in_allocator(const struct path_frame *frame)
{
    /* Linked into the program, it is known by the functions through which it gets memory. */
    static const char *const stems[] = {"je_",    "_rjem_",  "tcmalloc::", "TCMalloc_",
                                        "mi_os_", "_mi_os_", "_mi_prim_",  "mi_process_"};
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (strncmp(frame->name, stems[i], strlen(stems[i])) == 0)
            return true;
    /* A free is not seen to return, so only this tells of the arena that glibc's may make. */
    return strcmp(frame->name, "free") == 0 || frame_is_in_library(frame, "libjemalloc") ||
           frame_is_in_library(frame, "libtcmalloc") || frame_is_in_library(frame, "libmimalloc");
}

static bool only_passes_on(const struct path_frame *frame)
{
    static const char *const stems[] = {
        "operator new",
        "std::allocator",
        "std::__new_allocator",
        "__gnu_cxx::new_allocator",
        "std::__1::allocator",
        "std::__1::__libcpp_",
        "__rust_",
        "__rdl_",
        "__rustc::",
        "alloc::alloc::",
        "<alloc::alloc::",
        "alloc::raw_vec::",
        "<alloc::raw_vec::",
        "runtime.",
        "__mmap",
        "mmap",
    };
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (strncmp(frame->name, stems[i], strlen(stems[i])) == 0)
            return true;
    return frame_is_in_allocator(frame);
}

struct stack_depth allocation_stack_depth(const struct path_table *table,
                                          const struct path_row *stack, unsigned depth)
{
    const struct path_row *rows = table->rows.items;
    /* The innermost frame is the call that was watched. */
    unsigned count = 1;
    for (uint32_t at = stack->parent; at && only_passes_on(rows[at].frame); at = rows[at].parent)
        count++;
    return (struct stack_depth){count, depth};
}

static uint64_t look_of(const struct path_table *table, const struct path_row *stack,
                        unsigned depth)
{
    path_frame_list frames = {0};
    path_stack_choose(table, (uint32_t)(stack - table->rows.items),
                      allocation_stack_depth(table, stack, depth), &frames);
    uint64_t hash = 0;
    vec_for_each (shown, &frames) {
        const struct path_frame *frame = *shown ? *shown : &(struct path_frame){0};
        uint64_t chained[] = {hash, (uintptr_t)frame->name, (uintptr_t)frame->object,
                              (uintptr_t)frame->file, frame->line};
        hash = hash_bytes(chained, sizeof chained);
    }
    vec_deinit(&frames);
    return hash;
}

void allocation_stacks_merge(struct path_table *table, unsigned depth)
{
    struct map by_look = {0};
    vec_for_each (row, &table->rows) {
        if (path_weights_are_zero(row->self))
            continue;
        uint64_t look = look_of(table, row, depth);
        struct path_row *first = map_get(&by_look, look);
        if (!first)
            map_put(&by_look, look, row);
        for (unsigned metric = 0; first && metric < PATH_METRICS; metric++) {
            first->self[metric] += row->self[metric];
            row->self[metric] = 0;
        }
    }
    map_deinit(&by_look);
}
