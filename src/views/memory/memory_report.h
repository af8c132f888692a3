/* The memory report: each process's regions, and the stacks that hold what was allocated. */
#pragma once

#include "report/paths/path_report.h"
#include "report/sheet.h"
#include "views/memory/allocations.h"

struct memory_report {
    const struct process_regions *processes;
    size_t process_count;
    struct allocation_totals totals;
    /* Of its shape, `top` counts the rows of each list, and `depth` frames. */
    const struct path_report *paths;
    bool all_ended; /* so what is live was never freed */
};

void memory_add_usage(struct sheet *sheet, const struct memory_usage *usage);

void regions_write(struct stream *out, bool is_json, const struct memory_report *report);
/* Text ranks the stacks twice, by their peak and by what is live. JSON lists each once. */
void allocations_write_text(struct stream *out, const struct memory_report *report);
void allocations_write_json(struct stream *stream, const struct memory_report *report);
