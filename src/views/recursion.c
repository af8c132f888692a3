#include "views/recursion.h"

void recursion_deinit(struct recursion *recursion)
{
    vec_deinit(&recursion->calls);
    map_deinit(&recursion->innermost);
}

static size_t innermost_of(const struct recursion *recursion, const void *total)
{
    return (uintptr_t)map_get(&recursion->innermost, (uintptr_t)total);
}

static void set_innermost(struct recursion *recursion, const void *total, size_t place)
{
    if (place) /* NOLINTNEXTLINE(performance-no-int-to-ptr): a number is all that the map holds */
        map_put(&recursion->innermost, (uintptr_t)total, (void *)place);
    else
        map_remove(&recursion->innermost, (uintptr_t)total);
}

void recursion_enclose(struct recursion *recursion, const void *total)
{
    vec_push(&recursion->calls, (struct enclosing_call){total, 0, innermost_of(recursion, total)});
    set_innermost(recursion, total, recursion->calls.count);
}

uint64_t recursion_leave(struct recursion *recursion, size_t depth, const void *total,
                         uint64_t time)
{
    uint64_t counted = 0;
    size_t outer;
    if (recursion->calls.count > depth) {
        struct enclosing_call own = recursion->calls.items[depth];
        recursion->calls.count = depth;
        counted = own.counted;
        outer = own.outer;
        set_innermost(recursion, own.total, outer);
    } else {
        outer = innermost_of(recursion, total);
    }
    if (outer)
        recursion->calls.items[outer - 1].counted += max_u64(time, counted);
    return excess(time, counted);
}

uint64_t recursion_set_aside(struct recursion *recursion, size_t depth)
{
    if (recursion->calls.count <= depth)
        return 0;
    const struct enclosing_call *own = &recursion->calls.items[depth];
    recursion->calls.count = depth;
    set_innermost(recursion, own->total, own->outer);
    return own->counted;
}
