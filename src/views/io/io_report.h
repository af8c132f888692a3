/* Writes the I/O of one period: the devices first, and then what used them. */
#pragma once

#include "report/stream.h"
#include "views/io/io.h"

struct io_report {
    struct io_totals totals;
    const io_capacity_list *capacities;
    uint64_t elapsed;   /* the period's length */
    uint64_t timestamp; /* its end, for JSON */
    uint64_t top;       /* or 0 */
    bool is_of_machine; /* the rows are each device's users, and `top` is for each device */
};

void io_write_text(struct stream *stream, const struct io_report *report);
void io_write_json(struct stream *out, const struct io_report *report);

/* What only the kernel's counts show, as a disk's row. */
struct io_row io_unattributed_row(const struct io_unattributed *unattributed);
