/* The counters that the kernel offers on any architecture, under the names that perf gives them. */
#include "model/kernel_event.h"
#include "sources/perf/perf_ring.h"

#include <string.h>

#define SOFTWARE(name, id, occurs)                           \
    {                                                        \
        name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, occurs \
    }
#define HARDWARE(name, id)                                            \
    {                                                                 \
        name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, OCCURS_STEADILY \
    }
#define CACHE(name, cache, operation, result)                                       \
    {                                                                               \
        name, PERF_TYPE_HW_CACHE,                                                   \
            PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
                PERF_COUNT_HW_CACHE_RESULT_##result << 16,                          \
            OCCURS_STEADILY                                                         \
    }

const struct kernel_event kernel_counters[] = {
    SOFTWARE("cpu-clock", CPU_CLOCK, OCCURS_STEADILY),
    SOFTWARE("task-clock", TASK_CLOCK, OCCURS_STEADILY),
    SOFTWARE("page-faults", PAGE_FAULTS, OCCURS_AT_ADDRESS),
    SOFTWARE("minor-faults", PAGE_FAULTS_MIN, OCCURS_AT_ADDRESS),
    SOFTWARE("major-faults", PAGE_FAULTS_MAJ, OCCURS_AT_ADDRESS),
    SOFTWARE("alignment-faults", ALIGNMENT_FAULTS, OCCURS_AT_ADDRESS),
    SOFTWARE("emulation-faults", EMULATION_FAULTS, OCCURS_ANYWHERE),
    SOFTWARE("context-switches", CONTEXT_SWITCHES, OCCURS_IN_KERNEL),
    SOFTWARE("cpu-migrations", CPU_MIGRATIONS, OCCURS_IN_KERNEL),
    HARDWARE("cycles", CPU_CYCLES),
    HARDWARE("instructions", INSTRUCTIONS),
    HARDWARE("cache-references", CACHE_REFERENCES),
    HARDWARE("cache-misses", CACHE_MISSES),
    HARDWARE("branches", BRANCH_INSTRUCTIONS),
    HARDWARE("branch-misses", BRANCH_MISSES),
    HARDWARE("bus-cycles", BUS_CYCLES),
    HARDWARE("ref-cycles", REF_CPU_CYCLES),
    HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
    CACHE("L1-dcache-loads", L1D, READ, ACCESS),
    CACHE("L1-dcache-load-misses", L1D, READ, MISS),
    CACHE("L1-dcache-stores", L1D, WRITE, ACCESS),
    CACHE("L1-icache-load-misses", L1I, READ, MISS),
    CACHE("LLC-loads", LL, READ, ACCESS),
    CACHE("LLC-load-misses", LL, READ, MISS),
    CACHE("LLC-stores", LL, WRITE, ACCESS),
    CACHE("LLC-store-misses", LL, WRITE, MISS),
    CACHE("dTLB-loads", DTLB, READ, ACCESS),
    CACHE("dTLB-load-misses", DTLB, READ, MISS),
    CACHE("iTLB-load-misses", ITLB, READ, MISS),
};

const size_t kernel_counter_count = COUNT_OF(kernel_counters);

const struct kernel_event *kernel_counter_find(const char *name)
{
    for (size_t i = 0; i < kernel_counter_count; i++)
        if (strcmp(kernel_counters[i].name, name) == 0)
            return &kernel_counters[i];
    return NULL;
}

struct perf_event_attr kernel_event_attributes(const struct kernel_event *event)
{
    struct perf_event_attr attributes = perf_software_event(PERF_COUNT_SW_DUMMY);
    attributes.type = event->type;
    attributes.config = event->config;
    attributes.exclude_kernel = attributes.exclude_hv = false;
    attributes.disabled = true;
    return attributes;
}
