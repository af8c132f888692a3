/*
 * Rows that are filled again at each refresh, and that the user sorts, filters and moves through.
 * A row is known by its key, so it keeps its trend, and the cursor stays on it as it moves.
 */
#pragma once

#include "base/map.h"
#include "watch/meter.h"
#include "watch/subject.h"

enum {
    TABLE_FIGURES = 6,
    /* Any other order is the index of a figure, largest first. */
    ORDER_BY_NAME = -1,
    ORDER_AS_FILLED = -2,
};

struct columns {
    const char *name;
    const char *remark; /* or NULL, if rows have none */
    struct figure figures[TABLE_FIGURES + 1];
    int order; /* at first */
    /* A filling gives only what is new: running totals go on, and idle rows stay for a while. */
    bool accumulates;
    bool has_paths; /* a long name keeps its end */
};

struct row {
    uint64_t key;
    char *name, *remark;
    struct subject subject;      /* what Enter opens; its names are set then */
    const struct figure *figure; /* in place of the first column's, or NULL */
    struct meter meters[TABLE_FIGURES];
    struct trend trend; /* of the first figure */
    size_t position;    /* in the filling, from 1; 0 until this one reaches it */
    unsigned idle_fillings;
};

struct table {
    const struct columns *columns;
    struct map by_key;
    VEC(struct row *) rows;  /* in order */
    VEC(struct row *) shown; /* those that pass the filter */
    size_t filled;
    int order;
    bool is_reversed;
    char filter[64];
    size_t cursor, scroll; /* in `shown` */
    bool follows_key;      /* the user has chosen the row with `cursor_key` */
    uint64_t cursor_key;
};

void table_init(struct table *table, const struct columns *columns);
/* Leaves a table with no rows, which can be filled again. */
void table_deinit(struct table *table);

/* Between these two, name each row that is to stay. `elapsed` is as for meter_update. */
void table_begin(struct table *table);
void table_end(struct table *table, uint64_t elapsed);

/* A filling finds its readings at zero, unless they accumulate. A new row has no name yet. */
struct row *table_row(struct table *table, uint64_t key);
/* The same, keyed and named by an interned string. */
struct row *table_named_row(struct table *table, const char *name);

void row_name(struct row *row, const char *format, ...) PRINTF_LIKE(2, 3);
void row_remark(struct row *row, const char *format, ...) PRINTF_LIKE(2, 3);

static inline void row_add(struct row *row, int figure, uint64_t amount)
{
    row->meters[figure].reading += amount;
}

static inline void row_set(struct row *row, int figure, uint64_t reading)
{
    row->meters[figure].reading = reading;
}

const struct figure *table_figure(const struct table *table, const struct row *row, int index);
int table_figure_count(const struct table *table);

/* After a change of the order or the filter. */
void table_arrange(struct table *table);
void table_sort_by_next(struct table *table);
void table_move_cursor(struct table *table, long rows);
/* NULL if no row is shown. */
const struct row *table_current(const struct table *table);
