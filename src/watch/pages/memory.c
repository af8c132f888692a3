/* Memory by kind of region; the regions of one kind; and the stacks that allocated in one. */
#include "base/intern.h"
#include "views/memory/memory_report.h"
#include "watch/pages/stack_rows.h"

// clang-format off
#define USAGE_FIGURES {                                  \
    {"RSS", FIGURE_AMOUNT, UNIT_BYTES, {"rss_bytes"}},   \
    {"size", FIGURE_AMOUNT, UNIT_BYTES, {"size_bytes"}}, \
    {"PSS", FIGURE_AMOUNT, UNIT_BYTES, {"pss_bytes"}},   \
    {"swap", FIGURE_AMOUNT, UNIT_BYTES, {"swap_bytes"}}}
// clang-format on

/* Declares `process` as a pointer to each that is alive. */
#define for_each_process(process, readings)                                             \
    for (const struct process_regions *process = next_process(readings, NULL); process; \
         process = next_process(readings, process))

static const struct process_regions *next_process(const struct readings *readings,
                                                  const struct process_regions *previous)
{
    size_t count = readings->regions.processes.count;
    const struct process_regions *all = readings->regions.processes.items;
    size_t at = previous ? (size_t)(previous - all) + 1 : 0;
    while (at < count && all[at].has_ended)
        at++;
    return at < count ? &all[at] : NULL;
}

static uint64_t key_of_region(const struct process_regions *process, const struct region *region)
{
    return key_of_pair(key_of_pair((uint64_t)process->pid, (uint64_t)region->tid),
                       key_of_pair(region->kind, (uintptr_t)region->name));
}

static void explain_allocations(struct page *page, const struct readings *readings)
{
    uint64_t older = 0;
    for_each_process (process, readings)
        older += process->unattributed;
    buffer_printf(&page->caption,
                  "Allocated since this page was opened. From before, %s is unattributed.",
                  amount_text(older, UNIT_BYTES).text);
}

static void fill_all_allocators(struct page *page, const struct readings *readings)
{
    static const unsigned metrics[] = {ALLOCATION_LIVE, ALLOCATION_BYTES, ALLOCATION_CALLS,
                                       ALLOCATION_PEAK};
    stack_rows_fill(page, &(struct stack_query){allocations_paths(readings->allocations), metrics});
    explain_allocations(page, readings);
}

static const struct page_type all_allocators_page = {
    .probes = PROBES_ALLOCATIONS,
    .needs_regions = true,
    .headline = {"live", FIGURE_AMOUNT, UNIT_BYTES},
    .columns = {"stack",
                "where",
                {{"live", FIGURE_AMOUNT, UNIT_BYTES},
                 {"allocated", FIGURE_RATE, UNIT_BYTES},
                 {"calls", FIGURE_RATE},
                 {"at peak", FIGURE_AMOUNT, UNIT_BYTES}}},
    .fill = fill_all_allocators,
};

/* The subject's id is the key of the region. */
static void fill_allocators(struct page *page, const struct readings *readings)
{
    static const unsigned metrics[] = {ALLOCATION_LIVE, ALLOCATION_LIVE_BLOCKS};
    for_each_process (process, readings)
        vec_for_each (region, &process->regions)
            if (key_of_region(process, region) == page->subject.id)
                stack_rows_fill(
                    page, &(struct stack_query){
                              allocations_paths_in(readings->allocations, process->pid, region),
                              metrics,
                          });
    explain_allocations(page, readings);
}

static const struct page_type allocators_page = {
    .probes = PROBES_ALLOCATIONS,
    .needs_regions = true,
    .headline = {"live", FIGURE_AMOUNT, UNIT_BYTES},
    .columns = {"stack", "where", {{"live", FIGURE_AMOUNT, UNIT_BYTES}, {"blocks", FIGURE_AMOUNT}}},
    .fill = fill_allocators,
};

/* The subject's id is the kind. */
static void fill_regions(struct page *page, const struct readings *readings)
{
    for_each_process (process, readings) {
        vec_for_each (region, &process->regions) {
            if (region->kind != page->subject.id)
                continue;
            struct row *row = table_row(&page->table, key_of_region(process, region));
            row_name(row, "%s", region->name);
            row_remark(row, "%d", region->tid ? region->tid : process->pid);
            row->subject = (struct subject){&allocators_page, .id = row->key};
            memory_add_usage(page_sheet(page, row), &region->usage);
            page->headline.reading += region->usage.rss;
        }
    }
    buffer_add(&page->caption, "Enter shows who allocates in a region from then on.");
}

static const struct page_type regions_page = {
    .needs_regions = true,
    .headline = {"resident", FIGURE_AMOUNT, UNIT_BYTES},
    .columns = {"region", "of", USAGE_FIGURES, .has_paths = true},
    .fill = fill_regions,
};

/* A kind with only one region leads straight to its allocators. */
static void add_kind(struct page *page, const struct readings *readings, enum region_kind kind)
{
    struct row *row = table_named_row(&page->table, intern(region_kind_name(kind)));
    size_t regions = 0;
    for_each_process (process, readings) {
        memory_add_usage(page_sheet(page, row), &process->kinds[kind]);
        page->headline.reading += process->kinds[kind].rss;
        vec_for_each (region, &process->regions)
            if (region->kind == kind && regions++ == 0)
                row->subject =
                    (struct subject){&allocators_page, .id = key_of_region(process, region)};
    }
    if (regions > 1)
        row->subject = (struct subject){&regions_page, .id = kind};
    /* An allocator that maps its own memory is known by its calls alone. */
    if (!regions)
        row->subject = (struct subject){kind == REGION_HEAP ? &all_allocators_page : NULL};
}

static void fill_pane(struct page *page, const struct readings *readings)
{
    for (enum region_kind kind = 0; readings->has_regions && kind < REGION_KIND_COUNT; kind++)
        add_kind(page, readings, kind);
    if (!readings->has_regions) {
        page->headline.reading = readings->counters.values[USAGE_RSS];
        buffer_add(&page->caption, readings->length ? "Its regions were not recorded."
                                                    : "Enter measures its regions.");
    }
}

const struct page_type memory_pane = {
    .title = "Memory",
    .headline = {"resident", FIGURE_AMOUNT, UNIT_BYTES},
    .columns = {"region", NULL, USAGE_FIGURES},
    .fill = fill_pane,
};

static void fill_memory(struct page *page, const struct readings *readings)
{
    if (readings->length && !readings->has_regions) {
        fill_pane(page, readings);
        return;
    }
    for (enum region_kind kind = 0; kind < REGION_KIND_COUNT; kind++)
        add_kind(page, readings, kind);
    struct row *all = table_named_row(&page->table, "all");
    all->subject.type = &all_allocators_page;
    for_each_process (process, readings)
        memory_add_usage(page_sheet(page, all), &process->total);
    buffer_add(&page->caption, "Enter leads to who allocates there. \"all\" has their rates too.");
}

const struct page_type memory_page = {
    .title = "Memory",
    .needs_regions = true,
    .headline = {"resident", FIGURE_AMOUNT, UNIT_BYTES},
    .columns = {"region", NULL, USAGE_FIGURES, ORDER_AS_FILLED},
    .fill = fill_memory,
};
