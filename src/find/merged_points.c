#include "find/merged_points.h"

#include "base/search.h"
#include "symbols/address_space.h"

typedef VEC(struct probe_point) point_list;

/* At one address: the function, the end of a span, a probe, the start of a span, a library call. */
static unsigned nesting_of(const struct probe_point *point)
{
    static const unsigned by_form[] = {[PROBE_AT_ENTRY] = 0,
                                       [PROBE_SPAN_END] = 1,
                                       [PROBE_INSTANT] = 2,
                                       [PROBE_SPAN_START] = 3,
                                       [PROBE_AT_CALL] = 4};
    return by_form[point->callee->kind == CALL_LIBCALL ? PROBE_AT_CALL : point->form];
}

int compare_probe_points(const void *left, const void *right)
{
    const struct probe_point *a = left;
    const struct probe_point *b = right;
    if (a->address != b->address)
        return compare_u64(a->address, b->address);
    if (nesting_of(a) != nesting_of(b))
        return compare_u64(nesting_of(a), nesting_of(b));
    return compare_u64(a->callee->id, b->callee->id);
}

uint64_t module_search_key(const struct module *module)
{
    return (uintptr_t)module->file | (unsigned)module->is_main << 1 | module->is_patchable;
}

static point_list *merge(const struct merged_points *merged, const struct module *module)
{
    point_list *points = NEW(point_list);
    vec_for_each (part, &merged->parts) {
        size_t count;
        const struct probe_point *found = (*part)->points_in(*part, module, &count);
        for (size_t i = 0; i < count; i++)
            vec_push(points, found[i]);
    }
    vec_sort_by_address(points, compare_probe_points);
    return points;
}

static const struct probe_point *points_in(struct probe_source *source, const struct module *module,
                                           size_t *count)
{
    struct merged_points *merged = CONTAINER_OF(source, struct merged_points, source);
    if (merged->parts.count == 1)
        return merged->parts.items[0]->points_in(merged->parts.items[0], module, count);
    point_list *points = map_get(&merged->by_module, module_search_key(module));
    if (!points)
        map_put(&merged->by_module, module_search_key(module), points = merge(merged, module));
    *count = points->count;
    return points->items;
}

void merged_points_init(struct merged_points *merged)
{
    *merged = (struct merged_points){{points_in}};
}

void merged_points_deinit(struct merged_points *merged)
{
    map_for_each (entry, &merged->by_module)
        vec_deinit((point_list *)entry->value);
    map_deinit_and_free(&merged->by_module);
    vec_deinit(&merged->parts);
}
