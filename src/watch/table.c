#include "watch/table.h"

#include <stdarg.h>
#include <stdio.h>

void table_init(struct table *table, const struct columns *columns)
{
    *table = (struct table){.columns = columns, .order = columns->order};
}

static void row_destroy(struct row *row)
{
    free(row->name);
    free(row->remark);
    free(row);
}

void table_deinit(struct table *table)
{
    vec_for_each (row, &table->rows)
        row_destroy(*row);
    vec_deinit(&table->rows);
    vec_deinit(&table->shown);
    map_deinit(&table->by_key);
}

void table_begin(struct table *table)
{
    table->filled = 0;
    vec_for_each (row, &table->rows) {
        (*row)->position = 0;
        (*row)->idle_fillings++;
        for (int i = 0; i < TABLE_FIGURES; i++)
            if (!table->columns->accumulates ||
                !figure_is_running_total(table_figure(table, *row, i)))
                row_set(*row, i, 0);
    }
}

struct row *table_row(struct table *table, uint64_t key)
{
    struct row *row = map_get(&table->by_key, key);
    if (!row) {
        row = NEW(struct row);
        row->key = key;
        map_put(&table->by_key, key, row);
        vec_push(&table->rows, row);
    }
    if (!row->position)
        row->position = ++table->filled;
    row->idle_fillings = 0;
    return row;
}

struct row *table_named_row(struct table *table, const char *name)
{
    struct row *row = table_row(table, (uintptr_t)name);
    if (!row->name)
        row->name = xstrdup(name);
    return row;
}

static PRINTF_LIKE(2, 0) void replace_text(char **text, const char *format, va_list args)
{
    char made[1024];
    vsnprintf(made, sizeof made, format, args);
    free(*text);
    *text = xstrdup(made);
}

void row_name(struct row *row, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    replace_text(&row->name, format, args);
    va_end(args);
}

void row_remark(struct row *row, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    replace_text(&row->remark, format, args);
    va_end(args);
}

const struct figure *table_figure(const struct table *table, const struct row *row, int index)
{
    return index == 0 && row->figure ? row->figure : &table->columns->figures[index];
}

int table_figure_count(const struct table *table)
{
    int count = 0;
    while (table->columns->figures[count].title)
        count++;
    return count;
}

static bool is_worth_keeping(const struct table *table, const struct row *row)
{
    enum {
        IDLE_FILLINGS_KEPT = 60,
        MANY_ROWS = 2000
    };
    return row->position ||
           (table->columns->accumulates && row->idle_fillings <= IDLE_FILLINGS_KEPT &&
            table->by_key.count < MANY_ROWS);
}

void table_end(struct table *table, uint64_t elapsed)
{
    size_t kept = 0;
    int figures = table_figure_count(table);
    vec_for_each (slot, &table->rows) {
        struct row *row = *slot;
        if (!is_worth_keeping(table, row)) {
            row_destroy(map_remove(&table->by_key, row->key));
            continue;
        }
        for (int i = 0; i < figures; i++)
            meter_update(&row->meters[i], table_figure(table, row, i), elapsed);
        trend_add(&row->trend, row->meters[0].shown);
        table->rows.items[kept++] = row;
    }
    table->rows.count = kept;
    table_arrange(table);
}

/* NO_FIGURE wraps round, and so comes last. */
static int compare_figures(const struct row *a, const struct row *b, int index)
{
    return compare_u64(b->meters[index].shown + 1, a->meters[index].shown + 1);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    const struct table *table = context;
    int order = table->order == ORDER_BY_NAME ? strverscmp(a->name, b->name)
                : table->order >= 0           ? compare_figures(a, b, table->order)
                                              : 0;
    for (int i = 0; !order && table->order >= 0 && i < TABLE_FIGURES; i++)
        order = compare_figures(a, b, i);
    order = order ? order : compare_u64(a->position, b->position);
    return table->is_reversed ? -order : order;
}

static bool passes(const struct row *row, const char *filter)
{
    return strcasestr(row->name, filter) || (row->remark && strcasestr(row->remark, filter));
}

void table_arrange(struct table *table)
{
    if (table->rows.count)
        qsort_r(table->rows.items, table->rows.count, VEC_ITEM_SIZE(&table->rows), compare_rows,
                table);
    table->shown.count = 0;
    vec_for_each (row, &table->rows) {
        if (!passes(*row, table->filter))
            continue;
        if (table->follows_key && (*row)->key == table->cursor_key)
            table->cursor = table->shown.count;
        vec_push(&table->shown, *row);
    }
    table->cursor = min_u64(table->cursor, excess(table->shown.count, 1));
}

void table_sort_by_next(struct table *table)
{
    int first = table->columns->order == ORDER_AS_FILLED ? ORDER_AS_FILLED : ORDER_BY_NAME;
    table->order = table->order + 1 < table_figure_count(table) ? table->order + 1 : first;
    table_arrange(table);
}

void table_move_cursor(struct table *table, long rows)
{
    if (!table->shown.count)
        return;
    size_t wanted = rows < 0 ? excess(table->cursor, (size_t)-rows) : table->cursor + (size_t)rows;
    table->cursor = min_u64(wanted, table->shown.count - 1);
    table->cursor_key = table_current(table)->key;
    table->follows_key = true;
}

const struct row *table_current(const struct table *table)
{
    return table->shown.count ? table->shown.items[table->cursor] : NULL;
}
