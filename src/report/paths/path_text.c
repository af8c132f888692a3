/* Weighted paths as an indented tree. */
#include "report/color.h"
#include "report/escape.h"
#include "report/paths/path_parts.h"

enum {
    COLUMN_WIDTH = 12,
    DEEPEST_INDENT = 48,    /* past it, indentation starts again, and rows give their depth */
    LONGEST_RECURSION = 64, /* a longer one that never branches takes one row */
};

struct writer {
    struct stream *out;
    const struct path_report *report;
    const struct path_table *table;
    bool has_marks;
};

static bool has_self_column(const struct writer *writer, unsigned metric)
{
    return metric == writer->report->weight && !writer->report->shape.by_callers;
}

static void write_heading(const struct writer *writer)
{
    const struct path_report *report = writer->report;
    struct buffer *out = &writer->out->text;
    uint64_t whole = writer->table->rows.items[0].total[report->weight];
    color_set(out, writer->out->color, SGR_BOLD);
    buffer_printf(out, "%s: %s in all\n%7s", report->title,
                  amount_text(whole, report->metrics[report->weight].unit).text, "%");
    for (unsigned metric = 0; metric < writer->table->metric_count; metric++) {
        bool has_self = has_self_column(writer, metric);
        buffer_printf(out, " %*s", COLUMN_WIDTH, has_self ? "total" : report->metrics[metric].name);
        if (has_self)
            buffer_printf(out, " %*s", COLUMN_WIDTH, "self");
    }
    buffer_add(out, report->shape.by_callers ? "  function, and its callers" : "  function");
    color_set(out, writer->out->color, SGR_RESET);
    buffer_add_char(out, '\n');
}

static void write_cell(struct writer *writer, const struct path_row *row, unsigned metric,
                       uint64_t amount)
{
    const struct path_report *report = writer->report;
    struct buffer *out = &writer->out->text;
    struct amount_text cell =
        amount ? amount_text(amount, report->metrics[metric].unit) : (struct amount_text){"-"};
    bool is_marked =
        amount && metric == report->weight && amount < path_report_resolution(report, row);
    writer->has_marks |= is_marked;
    buffer_add_repeated(out, ' ', 1 + excess(COLUMN_WIDTH, strlen(cell.text) + is_marked));
    buffer_add_repeated(out, '~', is_marked);
    buffer_add(out, cell.text);
}

static void write_amounts(struct writer *writer, const struct path_row *row)
{
    const struct path_table *table = writer->table;
    struct buffer *out = &writer->out->text;
    unsigned weight = writer->report->weight;
    double percent = percent_of(row->total[weight], table->rows.items->total[weight]);
    /* As most rows of a large tree are, and printf is slow to say so. */
    if (percent < 0.04)
        buffer_add(out, "   0.0%");
    else
        buffer_printf(out, "%6.1f%%", percent);
    for (unsigned metric = 0; metric < table->metric_count; metric++) {
        write_cell(writer, row, metric, path_row_amount(table, row, metric));
        if (has_self_column(writer, metric))
            write_cell(writer, row, metric, row->self[metric]);
    }
}

static void write_name(const struct writer *writer, const struct path_row *row, size_t levels)
{
    struct buffer *out = &writer->out->text;
    buffer_add_repeated(out, ' ', 2 + 2 * ((row->depth - 1) % DEEPEST_INDENT));
    if (row->depth > DEEPEST_INDENT)
        buffer_printf(out, "(depth %u) ", row->depth);
    if (writer->report->shape.by_callers && row->depth > 1)
        buffer_add(out, "<- ");
    escape_text(out, row->frame->name);

    color_set(out, writer->out->color, SGR_DIM);
    const char *origin = path_frame_origin(row->frame);
    if (origin) {
        buffer_add(out, " [");
        escape_text(out, origin);
        buffer_add_char(out, ']');
    }
    if (levels > 1)
        buffer_printf(out, " (%zu levels of recursion)", levels);
    if (row->hidden_branches)
        buffer_printf(out, " (+%u hidden)", row->hidden_branches);
    color_set(out, writer->out->color, SGR_RESET);
    buffer_add_char(out, '\n');
}

static size_t levels_of_recursion(const struct path_row *first)
{
    const struct path_row *last = first;
    while (last->branches == 1 && !last->hidden_branches && last[1].frame == last->frame)
        last++;
    size_t levels = (size_t)(last - first) + 1;
    return levels > LONGEST_RECURSION ? levels : 1;
}

/* Returns how many rows it took. */
static size_t write_row(struct writer *writer, const struct path_row *first)
{
    struct path_row row = *first;
    size_t levels = levels_of_recursion(first);
    for (size_t level = 1; level < levels; level++)
        for (unsigned metric = 0; metric < PATH_METRICS; metric++)
            row.self[metric] += first[level].self[metric];
    row.hidden_branches = first[levels - 1].hidden_branches;
    write_amounts(writer, &row);
    write_name(writer, &row, levels);
    stream_commit(writer->out);
    return levels;
}

bool path_write_text(struct stream *out, const struct path_report *report)
{
    AUTO_PATH_TABLE table;
    path_report_table(&table, report, (struct path_table_config){0});
    struct writer writer = {out, report, &table};
    write_heading(&writer);
    for (size_t at = 1; at < table.rows.count;)
        at += write_row(&writer, &table.rows.items[at]);
    if (writer.has_marks)
        buffer_add(&out->text, "~ marks a time that is too short for the probes to resolve.\n");
    return !table.has_merged;
}
