/* One table of a summary: the rows of one kind, in order, and their total. */
#pragma once

#include "base/vec.h"
#include "views/summary/summary_report.h"

struct summary_table {
    enum call_kind kind;
    const char *mode; /* of syscalls: see abi_mode_name */
    VEC(const struct summary_row *) rows;
    struct summary_row total; /* also of the rows that --top left out */
    struct histogram total_histogram;
    bool has_several_callees; /* in that total */
};

/* Visits each table that has rows, in the order that they are shown. */
void summary_each_table(const struct summary *summary, const struct summary_format *format,
                        void (*visit)(void *context, const struct summary_table *table),
                        void *context);

/* A count, or nanoseconds. COLUMN_PERCENT gives the total time. */
/* A syscall that is known only by its number. */
bool summary_is_unnamed(const struct callee *callee);

uint64_t summary_cell_value(const struct summary_row *row, enum summary_column column,
                            bool system_time);
