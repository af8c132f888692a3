/* Writes the I/O of one period: the devices first, and then what used them. */
#pragma once

#include "report/sheet.h"
#include "views/io/io.h"

struct io_report {
    struct io_totals totals;
    const io_capacity_list *capacities;
    uint64_t elapsed;   /* the period's length */
    uint64_t timestamp; /* its end, for JSON */
    uint64_t top;       /* or 0 */
    bool is_of_machine; /* the rows are each device's users, and `top` is for each device */
};

void io_report_write(struct stream *out, bool is_json, const struct io_report *report);

/* A row's bytes, rates, calls and times. */
void io_add_traffic(struct sheet *sheet, const struct io_report *report, const struct io_row *row);
