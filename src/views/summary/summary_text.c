#include "base/clock.h"
#include "report/color.h"
#include "report/escape.h"
#include "report/histogram_report.h"
#include "report/timestamp.h"
#include "symbols/locate.h"
#include "views/summary/summary_table.h"

#include <inttypes.h>

/* What --by tells apart follows the other columns. */
#define COLUMN_GROUP COLUMN_COUNT

enum cell_unit {
    UNIT_TEXT,
    UNIT_COUNT,
    UNIT_PERCENT,
    UNIT_SECONDS,
    UNIT_MICROSECONDS,
};

static const struct column_style {
    const char *heading;
    unsigned width; /* the least */
    enum cell_unit unit;
} styles[COLUMN_GROUP + 1] = {
    [COLUMN_PERCENT] = {"% time", 6, UNIT_PERCENT},
    [COLUMN_TOTAL] = {"seconds", 11, UNIT_SECONDS},
    [COLUMN_MIN] = {"shortest", 8, UNIT_SECONDS},
    [COLUMN_MAX] = {"longest", 8, UNIT_SECONDS},
    [COLUMN_AVERAGE] = {"usecs/call", 11, UNIT_MICROSECONDS},
    [COLUMN_CALLS] = {"calls", 9, UNIT_COUNT},
    [COLUMN_ERRORS] = {"errors", 9, UNIT_COUNT},
    [COLUMN_NAME] = {NULL, 16, UNIT_TEXT},
    [COLUMN_WALL_TOTAL] = {"wall-total", 11, UNIT_SECONDS},
    [COLUMN_WALL_MIN] = {"wall-min", 8, UNIT_SECONDS},
    [COLUMN_WALL_MAX] = {"wall-max", 8, UNIT_SECONDS},
    [COLUMN_WALL_AVERAGE] = {"wall-avg", 11, UNIT_MICROSECONDS},
    [COLUMN_P50] = {"p50-usecs", 11, UNIT_MICROSECONDS},
    [COLUMN_P90] = {"p90-usecs", 11, UNIT_MICROSECONDS},
    [COLUMN_P99] = {"p99-usecs", 11, UNIT_MICROSECONDS},
    [COLUMN_GROUP] = {NULL, 16, UNIT_TEXT},
};

enum {
    MOST_UNRESOLVED = 12,
    WIDEST_TEXT = 48 /* a longer name sticks out, rather than widen every row */
};

struct writer {
    struct stream *out;
    const struct summary_format *format;
    size_t table_count;
    bool has_times;
    struct buffer unresolved; /* the names of the first such rows */
    size_t unresolved_count;
    /* Of the table being written. */
    VEC(enum summary_column) columns;
    const struct summary_table *table;
    enum call_kind kind;
    size_t widths[COLUMN_GROUP + 1];
    struct buffer cell;
};

static void choose_columns(struct writer *writer)
{
    static const enum summary_column usual[] = {COLUMN_PERCENT, COLUMN_TOTAL,  COLUMN_AVERAGE,
                                                COLUMN_CALLS,   COLUMN_ERRORS, COLUMN_NONE};
    static const enum summary_column untimed[] = {COLUMN_CALLS, COLUMN_NONE};
    const enum summary_column *column = !call_kind_is_timed(writer->kind) ? untimed
                                        : *writer->format->columns        ? writer->format->columns
                                                                          : usual;
    writer->columns.count = 0;
    bool has_name = false;
    for (; *column; column++) {
        vec_push(&writer->columns, *column);
        has_name |= *column == COLUMN_NAME;
    }
    if (!has_name)
        vec_push(&writer->columns, COLUMN_NAME);
    if (writer->format->by != BY_NOTHING)
        vec_push(&writer->columns, COLUMN_GROUP);
}

static void describe_group(struct buffer *out, const struct summary_group *group)
{
    if (group->caller) {
        escape_text(out, group->caller->label);
        if (group->caller->symbol)
            buffer_printf(out, "+%#" PRIx64, group->caller->offset);
        else
            buffer_printf(out, " [%#" PRIx64 "]", group->caller->address);
        return;
    }
    if (group->pid)
        buffer_printf(out, "%d ", group->tid ? group->tid : group->pid);
    escape_text(out, group->comm);
}

static const char *heading_of(const struct writer *writer, enum summary_column column)
{
    static const char *const splits[] = {[BY_THREAD] = "thread",
                                         [BY_PROCESS] = "process",
                                         [BY_COMM] = "comm",
                                         [BY_CALLER] = "caller"};
    if (column == COLUMN_NAME)
        return call_kind_name(writer->kind);
    if (column == COLUMN_CALLS && writer->kind == CALL_EVENT)
        return "count";
    return column == COLUMN_GROUP ? splits[writer->format->by] : styles[column].heading;
}

static void format_number(struct writer *writer, const struct summary_row *row,
                          enum summary_column column)
{
    struct buffer *cell = &writer->cell;
    double value = summary_cell_value(row, column, writer->format);
    double total = (double)writer->table->total.time.total;
    switch (styles[column].unit) {
    case UNIT_PERCENT:
        buffer_printf(cell, "%.2f", !row->callee ? 100 : total > 0 ? 100 * value / total : 0);
        break;
    case UNIT_SECONDS:
        buffer_printf(cell, "%.6f", value / NS_PER_SECOND);
        break;
    case UNIT_MICROSECONDS:
        if (writer->format->like_strace)
            buffer_add_unsigned(cell, (uint64_t)value / NS_PER_US);
        else
            buffer_printf(cell, "%.3f", value / NS_PER_US);
        break;
    default:
        if (value > 0 || column == COLUMN_CALLS)
            buffer_add_unsigned(cell, (uint64_t)value);
    }
}

/* A NULL row is the heading. Valid until the next call. */
static const char *cell_text(struct writer *writer, const struct summary_row *row,
                             enum summary_column column)
{
    writer->cell.length = 0;
    if (!row)
        return heading_of(writer, column);
    if (column == COLUMN_NAME)
        escape_text(&writer->cell, row->callee ? row->callee->name : "total");
    else if (column != COLUMN_GROUP)
        format_number(writer, row, column);
    else if (row->group)
        describe_group(&writer->cell, row->group);
    else if (row->callee && row->calls)
        buffer_add(&writer->cell, "[unattributed]");
    return buffer_text(&writer->cell);
}

static void measure_columns(struct writer *writer)
{
    vec_for_each (column, &writer->columns) {
        size_t width = max_u64(styles[*column].width,
                               strlen(cell_text(writer, &writer->table->total, *column)));
        vec_for_each (row, &writer->table->rows)
            width = max_u64(width, strlen(cell_text(writer, *row, *column)));
        writer->widths[*column] = min_u64(width, WIDEST_TEXT);
    }
}

static void write_row(struct writer *writer, const struct summary_row *row)
{
    struct buffer *out = &writer->out->text;
    bool bold = writer->out->color && (!row || !row->callee);
    color_set(out, bold, SGR_BOLD);
    vec_for_each (column, &writer->columns) {
        const char *text = cell_text(writer, row, *column);
        int width = (int)writer->widths[*column];
        if (styles[*column].unit == UNIT_TEXT)
            width = column == &vec_last(&writer->columns) ? 0 : -width;
        buffer_printf(out, "%s%*s", column == writer->columns.items ? "" : " ", width, text);
    }
    while (writer->format->by && out->data[out->length - 1] == ' ')
        out->length--;
    color_set(out, bold, SGR_RESET);
    buffer_add_char(out, '\n');
    stream_commit(writer->out);
}

static void write_rule(struct writer *writer)
{
    vec_for_each (column, &writer->columns) {
        buffer_add_repeated(&writer->out->text, '-', writer->widths[*column]);
        buffer_add_char(&writer->out->text, column == &vec_last(&writer->columns) ? '\n' : ' ');
    }
}

static void write_histogram(struct writer *writer, const struct summary_row *row)
{
    struct buffer *out = &writer->out->text;
    buffer_printf(out, "\n%s", cell_text(writer, row, COLUMN_NAME));
    if (row->group)
        buffer_printf(out, " (%s)", cell_text(writer, row, COLUMN_GROUP));
    buffer_printf(
        out, ": p50 %s, p90 %s, p99 %s, max %s\n", duration_text(summary_percentile(row, 50)).text,
        duration_text(summary_percentile(row, 90)).text,
        duration_text(summary_percentile(row, 99)).text, duration_text(row->time.max).text);
    histogram_write_text(out, row->histogram);
    stream_commit(writer->out);
}

/* Cycles and faults do not add up to anything. */
static bool has_total(const struct summary_table *table)
{
    if (table->kind != CALL_EVENT)
        return true;
    return !table->has_several_callees && table->rows.items[0]->group;
}

/* They are named under the tables, whose cells stay plain numbers for scripts. */
static void note_if_unresolved(struct writer *writer, const struct summary_row *row)
{
    if (!summary_row_is_unresolved(row) || writer->unresolved_count++ >= MOST_UNRESOLVED)
        return;
    buffer_add(&writer->unresolved, writer->unresolved.length ? ", " : "");
    escape_text(&writer->unresolved, row->callee->name);
}

static void write_unresolved(const struct writer *writer)
{
    struct buffer *out = &writer->out->text;
    if (!writer->unresolved_count)
        return;
    buffer_add(out, "Too short for the probes to resolve, so their times are rough: ");
    buffer_add_bytes(out, writer->unresolved.data, writer->unresolved.length);
    if (writer->unresolved_count > MOST_UNRESOLVED)
        buffer_printf(out, " and %zu more", writer->unresolved_count - MOST_UNRESOLVED);
    buffer_add(out, ".\n");
}

static void write_table(void *context, const struct summary_table *table)
{
    struct writer *writer = context;
    struct buffer *out = &writer->out->text;
    writer->table = table;
    writer->kind = table->kind;
    if (writer->table_count++ && !writer->format->like_strace)
        buffer_add_char(out, '\n');
    if (table->abi && table->abi != abis[0])
        buffer_printf(out, "System call usage summary for %u bit mode:\n",
                      table->abi->word_size * 8);
    writer->has_times |= call_kind_is_timed(table->kind);
    choose_columns(writer);
    measure_columns(writer);
    write_row(writer, NULL);
    write_rule(writer);
    vec_for_each (row, &table->rows) {
        write_row(writer, *row);
        note_if_unresolved(writer, *row);
    }
    if (has_total(table)) {
        write_rule(writer);
        write_row(writer, &table->total);
    }
    if (writer->format->histograms && call_kind_is_timed(table->kind))
        vec_for_each (row, &table->rows)
            write_histogram(writer, *row);
}

static void write_remarks(const struct writer *writer, struct summary_coverage coverage)
{
    struct buffer *out = &writer->out->text;
    if (!writer->table_count) {
        buffer_add(out, "No calls.\n");
        return;
    }
    if (writer->has_times && writer->format->of_machine)
        buffer_add(out, "\nTimes are wall-clock, and include the cost of the tracepoints.\n");
    if (!writer->has_times || writer->format->of_machine)
        return;
    buffer_add(out, "\nTimes are wall-clock, less the measured cost of the probes.\n");
    if (coverage.estimated_calls)
        buffer_add(out, "Those of frequent, short library calls are estimated from samples.\n");
    write_unresolved(writer);
    buffer_printf(out, "%s of %s elapsed (%.1f%%) lay in none of the calls shown",
                  duration_text(coverage.outside_calls).text, duration_text(coverage.elapsed).text,
                  100 * (double)coverage.outside_calls / (double)max_u64(coverage.elapsed, 1));
    if (coverage.thread_count > 1)
        buffer_printf(out, ", summed over %zu threads", coverage.thread_count);
    buffer_add(out, ".\n");
}

void summary_write_text(struct stream *out, const struct summary *summary,
                        const struct summary_format *format, uint64_t now)
{
    struct writer writer = {.out = out, .format = format};
    summary_each_table(summary, format, write_table, &writer);
    if (!format->like_strace)
        write_remarks(&writer, summary_coverage(summary, now));
    vec_deinit(&writer.columns);
    buffer_deinit(&writer.cell);
    buffer_deinit(&writer.unresolved);
}
