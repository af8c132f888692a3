#include "views/summary/summary_report.h"

#include "report/escape.h"
#include "report/histogram_report.h"
#include "report/json.h"
#include "report/timestamp.h"
#include "symbols/locate.h"
#include "views/summary/summary_table.h"

#include <inttypes.h>

enum {
    MOST_UNRESOLVED = 12,
    NAME_WIDTH = -16,
};

static const struct column columns[COLUMN_COUNT] = {
    [COLUMN_PERCENT] = {NULL, "% time", UNIT_COUNT, 6, NOTATION_HUNDREDTHS},
    [COLUMN_TOTAL] = {"total_ns", "seconds", UNIT_NANOSECONDS, 11, NOTATION_SECONDS},
    [COLUMN_MIN] = {"min_ns", "shortest", UNIT_NANOSECONDS, 8, NOTATION_SECONDS},
    [COLUMN_MAX] = {"max_ns", "longest", UNIT_NANOSECONDS, 8, NOTATION_SECONDS},
    [COLUMN_AVERAGE] = {NULL, "usecs/call", UNIT_NANOSECONDS, 11, NOTATION_MICROSECONDS},
    [COLUMN_CALLS] = {"calls", "calls", UNIT_COUNT, 9, NOTATION_PLAIN},
    [COLUMN_ERRORS] = {"errors", "errors", UNIT_COUNT, 9, NOTATION_PLAIN_OR_BLANK},
    [COLUMN_WALL_TOTAL] = {NULL, "wall-total", UNIT_NANOSECONDS, 11, NOTATION_SECONDS},
    [COLUMN_WALL_MIN] = {NULL, "wall-min", UNIT_NANOSECONDS, 8, NOTATION_SECONDS},
    [COLUMN_WALL_MAX] = {NULL, "wall-max", UNIT_NANOSECONDS, 8, NOTATION_SECONDS},
    [COLUMN_WALL_AVERAGE] = {NULL, "wall-avg", UNIT_NANOSECONDS, 11, NOTATION_MICROSECONDS},
    [COLUMN_P50] = {"p50_ns", "p50-usecs", UNIT_NANOSECONDS, 11, NOTATION_MICROSECONDS},
    [COLUMN_P90] = {"p90_ns", "p90-usecs", UNIT_NANOSECONDS, 11, NOTATION_MICROSECONDS},
    [COLUMN_P99] = {"p99_ns", "p99-usecs", UNIT_NANOSECONDS, 11, NOTATION_MICROSECONDS},
};

#define COLUMN_LIST(...) ((const enum summary_column[]){__VA_ARGS__, COLUMN_NONE})

struct writer {
    struct stream *out;
    const struct summary_format *format;
    uint64_t elapsed;
    const struct summary_table *table; /* the one in hand */
    int name_width;                    /* for that table; negative, as names go to the left */
    size_t table_count;
    bool has_times;
    struct buffer unresolved; /* the names of the first such rows */
    size_t unresolved_count;
};

static void describe_group(struct buffer *out, const struct summary_row *row)
{
    const struct summary_group *group = row->group;
    if (!group) {
        buffer_add(out, row->callee && row->calls ? "[unattributed]" : "");
    } else if (group->caller) {
        escape_text(out, group->caller->label);
        if (group->caller->symbol)
            buffer_printf(out, "+%#" PRIx64, group->caller->offset);
        else
            buffer_printf(out, " [%#" PRIx64 "]", group->caller->address);
    } else {
        if (group->pid)
            buffer_printf(out, "%d ", group->tid ? group->tid : group->pid);
        escape_text(out, group->comm);
    }
}

static void add_group_fields(struct buffer *fields, const struct summary_group *group)
{
    if (group->pid)
        json_signed(fields, "pid", group->pid);
    if (group->tid)
        json_signed(fields, "tid", group->tid);
    if (group->comm)
        json_string(fields, "comm", group->comm);
    if (group->caller) {
        json_string(fields, "caller", group->caller->label);
        json_string(fields, "caller_object", group->caller->object);
        json_address(fields, "caller_address", group->caller->address);
    }
}

static void add_identity(struct buffer *fields, const struct summary_row *row)
{
    const struct callee *callee = row->callee;
    json_string(fields, "kind", call_kind_name(callee->kind));
    json_string(fields, "name", callee->name);
    if (callee->kind == CALL_FUNCTION)
        json_string(fields, "object", callee->object);
    if (callee->kind == CALL_SYSCALL && abi_is_variant(callee->abi, callee->number))
        json_string(fields, "abi", callee->abi->variant->name);
    else if (callee->kind == CALL_SYSCALL && callee->abi != abis[0])
        json_string(fields, "abi", callee->abi->name);
    if (row->group)
        add_group_fields(fields, row->group);
}

static void add_amounts(struct sheet *sheet, const struct summary_row *row,
                        const enum summary_column *ids)
{
    for (; *ids; ids++)
        sheet_amount(sheet, columns[*ids], summary_cell_value(row, *ids, false));
}

void summary_add_sums(struct sheet *sheet, const struct summary_row *row)
{
    add_amounts(sheet, row, COLUMN_LIST(COLUMN_CALLS, COLUMN_ERRORS, COLUMN_TOTAL));
    sheet_known_amount(sheet, (struct column){"nested_ns"}, !sheet->is_json, row->time.nested);
}

/* A record has every figure, whichever columns -U chose for text. */
static void add_record(const struct writer *writer, struct sheet *sheet,
                       const struct summary_row *row)
{
    add_identity(sheet_fields(sheet), row);
    sheet_amount(sheet, (struct column){"ts_ns"}, writer->elapsed);
    summary_add_sums(sheet, row);
    sheet_known_amount(sheet, (struct column){"estimated_calls"}, row->estimated_calls,
                       row->estimated_calls);
    sheet_known_amount(sheet, (struct column){"resolution_ns"}, summary_row_is_unresolved(row),
                       row->resolution);
    if (!call_kind_is_timed(row->callee->kind))
        return;
    add_amounts(sheet, row,
                COLUMN_LIST(COLUMN_MIN, COLUMN_P50, COLUMN_P90, COLUMN_P99, COLUMN_MAX));
    if (writer->format->histograms)
        histogram_write_json(sheet_fields(sheet), "histogram", row->histogram);
}

static void add_cell(const struct writer *writer, struct sheet *sheet,
                     const struct summary_row *row, enum summary_column id)
{
    const struct summary_table *table = writer->table;
    struct column column = columns[id];
    if (id == COLUMN_CALLS && table->kind == CALL_EVENT)
        column.title = "count";
    if (column.notation == NOTATION_MICROSECONDS && writer->format->like_strace)
        column.notation = NOTATION_WHOLE_MICROSECONDS;
    if (id == COLUMN_NAME)
        sheet_words(
            sheet,
            (struct column){.title = call_kind_name(table->kind), .width = writer->name_width},
            row->callee ? row->callee->name : "total");
    else if (id == COLUMN_PERCENT)
        sheet_percent(sheet, column, true,
                      row->callee ? percent_of(row->time.total, table->total.time.total) : 100);
    else
        sheet_amount(sheet, column, summary_cell_value(row, id, writer->format->system_time));
}

static void write_row(const struct writer *writer, struct sheet *sheet,
                      const struct summary_row *row)
{
    static const enum summary_column usual[] = {COLUMN_PERCENT, COLUMN_TOTAL,  COLUMN_AVERAGE,
                                                COLUMN_CALLS,   COLUMN_ERRORS, COLUMN_NONE};
    static const enum summary_column untimed[] = {COLUMN_CALLS, COLUMN_NONE};
    static const char *const splits[] = {[BY_THREAD] = "thread",
                                         [BY_PROCESS] = "process",
                                         [BY_COMM] = "comm",
                                         [BY_CALLER] = "caller"};
    const struct summary_format *format = writer->format;
    const enum summary_column *id = !call_kind_is_timed(writer->table->kind) ? untimed
                                    : *format->columns                       ? format->columns
                                                                             : usual;
    sheet_begin_row(sheet);
    sheet->is_bold = !row->callee;
    bool has_name = false;
    for (; *id; id++) {
        add_cell(writer, sheet, row, *id);
        has_name |= *id == COLUMN_NAME;
    }
    if (!has_name)
        add_cell(writer, sheet, row, COLUMN_NAME);
    CLEANUP(buffer_deinit) struct buffer group = {0};
    describe_group(&group, row);
    sheet_words(sheet, (struct column){.title = splits[format->by], .width = NAME_WIDTH},
                buffer_text(&group));
    sheet_end_row(sheet);
}

static void write_histogram(const struct writer *writer, const struct summary_row *row)
{
    struct buffer *out = &writer->out->text;
    buffer_add_char(out, '\n');
    escape_text(out, row->callee->name);
    if (row->group) {
        buffer_add(out, " (");
        describe_group(out, row);
        buffer_add_char(out, ')');
    }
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
    writer->name_width = NAME_WIDTH;
    /* strace leaves a spare column after a name that it has made of a number. */
    vec_for_each (row, &table->rows)
        if (writer->format->like_strace && summary_is_unnamed((*row)->callee))
            writer->name_width =
                -(int)max_u64(-writer->name_width, strlen((*row)->callee->name) + 1);
    writer->has_times |= call_kind_is_timed(table->kind);
    if (writer->table_count++ && !writer->format->like_strace)
        buffer_add_char(out, '\n');
    if (table->mode && table->mode != abi_mode_name(abis[0], 0))
        buffer_printf(out, "System call usage summary for %s mode:\n", table->mode);

    AUTO_SHEET sheet = {writer->out, .subject = "", .is_plain = writer->format->like_strace,
                        .is_ruled = true, .is_measuring = true};
    write_row(writer, &sheet, &table->total);
    vec_for_each (row, &table->rows)
        write_row(writer, &sheet, *row);
    sheet.is_measuring = false;
    vec_for_each (row, &table->rows) {
        write_row(writer, &sheet, *row);
        note_if_unresolved(writer, *row);
    }
    if (has_total(table)) {
        sheet_rule(&sheet);
        write_row(writer, &sheet, &table->total);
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
    struct writer writer = {out, format};
    summary_each_table(summary, format, write_table, &writer);
    if (!format->like_strace)
        write_remarks(&writer, summary_coverage(summary, now));
    buffer_deinit(&writer.unresolved);
}

static void write_records(void *context, const struct summary_table *table)
{
    const struct writer *writer = context;
    AUTO_SHEET sheet = {writer->out, .is_json = true, .record = "summary"};
    vec_for_each (row, &table->rows) {
        sheet_begin_row(&sheet);
        add_record(writer, &sheet, *row);
        sheet_end_row(&sheet);
    }
}

void summary_write_json(struct stream *out, const struct summary *summary,
                        const struct summary_format *format, uint64_t now, uint64_t elapsed)
{
    summary_each_table(summary, format, write_records, &(struct writer){out, format, elapsed});
    struct summary_coverage coverage = summary_coverage(summary, now);
    json_begin_record(&out->text, "elapsed");
    json_unsigned(&out->text, "ts_ns", elapsed);
    json_unsigned(&out->text, "threads", coverage.thread_count);
    json_unsigned(&out->text, "thread_ns", coverage.elapsed);
    json_unsigned(&out->text, "outside_calls_ns", coverage.outside_calls);
    json_end_record(&out->text);
}
