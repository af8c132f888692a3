#include "views/summary/summary_table.h"

#include "decode/operands.h"

bool summary_format_needs_distributions(const struct summary_format *format)
{
    bool needed = format->histograms || format->sort_by >= COLUMN_P50;
    for (const enum summary_column *column = format->columns; *column; column++)
        needed |= *column >= COLUMN_P50;
    return needed;
}

uint64_t summary_cell_value(const struct summary_row *row, enum summary_column column,
                            bool system_time)
{
    bool is_wall = column >= COLUMN_WALL_TOTAL && column <= COLUMN_WALL_AVERAGE;
    const struct timing *timing = is_wall && system_time ? &row->wall : &row->time;
    switch (column) {
    case COLUMN_PERCENT:
    case COLUMN_TOTAL:
    case COLUMN_WALL_TOTAL:
        return timing->total;
    case COLUMN_MIN:
    case COLUMN_WALL_MIN:
        return timing->min;
    case COLUMN_MAX:
    case COLUMN_WALL_MAX:
        return timing->max;
    case COLUMN_AVERAGE:
    case COLUMN_WALL_AVERAGE:
        return (timing_sum(timing) + row->calls / 2) / max_u64(row->calls, 1);
    case COLUMN_CALLS:
        return row->calls;
    case COLUMN_ERRORS:
        return row->errors;
    case COLUMN_P50:
        return summary_percentile(row, 50);
    case COLUMN_P90:
        return summary_percentile(row, 90);
    case COLUMN_P99:
        return summary_percentile(row, 99);
    default:
        return 0;
    }
}

bool summary_is_unnamed(const struct callee *callee)
{
    return callee->kind == CALL_SYSCALL && !syscall_name(callee->abi, callee->number);
}

/* strace lists the syscalls that have no name last, as it met them. */
static uint64_t place_of(const struct callee *callee, const struct summary_format *format)
{
    return format->like_strace && summary_is_unnamed(callee) ? UINT64_C(1) << 32 | callee->id
                                                             : callee->number;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct summary_format *format = context;
    const struct summary_row *a = *(const struct summary_row *const *)left;
    const struct summary_row *b = *(const struct summary_row *const *)right;
    int by_name = strcmp(a->callee->name, b->callee->name);
    if (format->sort_by == COLUMN_NAME && by_name)
        return by_name;
    int order = compare_u64(summary_cell_value(b, format->sort_by, format->system_time),
                            summary_cell_value(a, format->sort_by, format->system_time));
    if (!order && !format->like_strace && format->sort_by != COLUMN_NONE)
        order = compare_u64(b->calls, a->calls);
    if (!order)
        order = compare_u64(place_of(a->callee, format), place_of(b->callee, format));
    return order ? order : by_name;
}

static void sort_rows(struct summary_table *table, const struct summary_format *format)
{
    if (table->rows.count)
        qsort_r(table->rows.items, table->rows.count, VEC_ITEM_SIZE(&table->rows), compare_rows,
                (void *)format);
}

static void timing_merge(struct timing *into, const struct timing *from)
{
    into->total += from->total;
    into->nested += from->nested;
    into->min = min_u64(into->min, from->min);
    into->max = max_u64(into->max, from->max);
}

static void add_row(struct summary_table *table, const struct summary_row *row)
{
    vec_push(&table->rows, row);
    table->has_several_callees |= row->callee != table->rows.items[0]->callee;
    table->total.calls += row->calls;
    table->total.errors += row->errors;
    timing_merge(&table->total.time, &row->time);
    timing_merge(&table->total.wall, &row->wall);
    if (row->histogram)
        histogram_merge(&table->total_histogram, row->histogram);
}

static void fill_table(struct summary_table *table, const struct summary *summary,
                       const struct summary_format *format)
{
    struct summary_format by_count = {.sort_by = COLUMN_CALLS, .top = format->top};
    if (!call_kind_is_timed(table->kind) && format->sort_by != COLUMN_NAME)
        format = &by_count;
    table->total = (struct summary_row){
        .time.min = UINT64_MAX, .wall.min = UINT64_MAX, .histogram = &table->total_histogram};
    size_t count;
    struct summary_row *const *rows = summary_rows(summary, &count);
    for (size_t i = 0; i < count; i++) {
        const struct callee *callee = rows[i]->callee;
        if ((rows[i]->calls || rows[i]->is_shown_empty) && callee->kind == table->kind &&
            (!table->mode || table->mode == abi_mode_name(callee->abi, callee->number)))
            add_row(table, rows[i]);
    }
    if (format->top && table->rows.count > format->top) {
        struct summary_format by_size = *format;
        if (format->sort_by == COLUMN_NAME || format->sort_by == COLUMN_NONE)
            by_size.sort_by = COLUMN_TOTAL;
        sort_rows(table, &by_size);
        table->rows.count = format->top;
    }
    sort_rows(table, format);
}

void summary_each_table(const struct summary *summary, const struct summary_format *format,
                        void (*visit)(void *context, const struct summary_table *table),
                        void *context)
{
    const char *modes[ABI_MAX + 1];
    size_t mode_count = 0;
    for (; mode_count < abi_count; mode_count++)
        modes[mode_count] = abi_mode_name(abis[mode_count], 0);
    if (abis[0]->variant)
        modes[mode_count++] = abis[0]->variant->name;
    /* Syscalls come last: the calls that a program makes by name say more. */
    for (size_t i = CALL_SYSCALL + 1; i < CALL_KIND_COUNT + mode_count; i++) {
        bool of_syscalls = i >= CALL_KIND_COUNT;
        struct summary_table table = {.kind = of_syscalls ? CALL_SYSCALL : (enum call_kind)i,
                                      .mode = of_syscalls ? modes[i - CALL_KIND_COUNT] : NULL};
        fill_table(&table, summary, format);
        if (table.rows.count)
            visit(context, &table);
        vec_deinit(&table.rows);
    }
}
