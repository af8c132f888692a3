#include "model/region.h"

struct process_regions process_regions_copy(const struct process_regions *process)
{
    struct process_regions copy = *process;
    copy.regions = (typeof(copy.regions)){0};
    vec_for_each (region, &process->regions) {
        vec_push(&copy.regions,
                 (struct region){region->kind, region->name, region->tid, region->usage});
        vec_for_each (range, &region->ranges)
            vec_push(&vec_last(&copy.regions).ranges, *range);
    }
    return copy;
}

void process_regions_deinit(struct process_regions *process)
{
    vec_for_each (region, &process->regions)
        vec_deinit(&region->ranges);
    vec_deinit(&process->regions);
}

const char *region_kind_name(enum region_kind kind)
{
    static const char *const names[REGION_KIND_COUNT] = {
        [REGION_HEAP] = "heap",     [REGION_STACK] = "stack", [REGION_LIBRARIES] = "libraries",
        [REGION_SHARED] = "shared", [REGION_MMAP] = "mmap",   [REGION_PROGRAM] = "program",
    };
    return names[kind];
}
