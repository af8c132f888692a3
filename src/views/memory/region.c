#include "views/memory/region.h"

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
