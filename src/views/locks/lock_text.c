#include "report/color.h"
#include "report/escape.h"
#include "report/paths/path_parts.h"
#include "views/locks/lock_table.h"

enum {
    DEFAULT_LOCKS = 20,
    DETAILED_LOCKS = 5,
    STACKS_SHOWN = 3,
};

struct writer {
    struct stream *out;
    const struct path_shape *shape;
    struct lock_table table;
    bool names_process;
};

static void write_lock_name(const struct writer *writer, const struct lock_row *row)
{
    struct buffer *out = &writer->out->text;
    escape_text(out, row->frame->name);
    if (row->identity->is_rwlock && row->identity->variable)
        buffer_add(out, " (rwlock)");
    if (writer->names_process && row->identity->pid)
        buffer_printf(out, " in process %d", row->identity->pid);
}

static void write_summary(const struct writer *writer, size_t count)
{
    const struct lock_table *table = &writer->table;
    struct buffer *out = &writer->out->text;
    color_set(out, writer->out->color, SGR_BOLD);
    buffer_printf(out, "%13s %12s %12s %12s  lock", "acquisitions", "contended", "waited", "held");
    color_set(out, writer->out->color, SGR_RESET);
    buffer_add_char(out, '\n');
    for (size_t at = 0; at < count; at++) {
        const struct lock_row *row = table->rows.items[at];
        for (enum lock_metric metric = 0; metric <= LOCK_HELD; metric++) {
            struct amount_text amount =
                amount_text(row->weights[metric], table->paths.metrics[metric].unit);
            buffer_printf(out, " %12s",
                          row->identity->is_sampled && metric != LOCK_WAIT ? "-" : amount.text);
        }
        buffer_add(out, "  ");
        write_lock_name(writer, row);
        buffer_add_char(out, '\n');
        stream_commit(writer->out);
    }
    if (count < table->rows.count)
        buffer_printf(out, "and %zu more; --top N shows them\n", table->rows.count - count);
}

static void write_stacks(const struct writer *writer, struct lock_row *row, enum lock_metric metric)
{
    path_stacks_sort(&row->stacks, metric);
    for (size_t at = 0; at < min_u64(row->stacks.count, STACKS_SHOWN); at++) {
        const uint64_t *weights = row->stacks.items[at]->self;
        double share = percent_of(weights[metric], row->weights[metric]);
        if (!weights[metric] || (at && share < writer->shape->threshold))
            break;
        struct buffer *out = &writer->out->text;
        bool waits = metric == LOCK_WAIT;
        buffer_printf(out, "  %s %s", waits ? "waited" : "held",
                      amount_text(weights[waits ? LOCK_WAIT : LOCK_HELD], UNIT_NANOSECONDS).text);
        if (metric == LOCK_BLOCKING)
            buffer_printf(out, ", while others waited %s",
                          amount_text(weights[metric], UNIT_NANOSECONDS).text);
        if (row->identity->is_sampled)
            buffer_add(out, " (sampled)\n");
        else
            buffer_printf(out, " (acquisitions %s, contended %s)\n",
                          amount_text(weights[LOCK_ACQUISITIONS], UNIT_COUNT).text,
                          amount_text(weights[LOCK_CONTENDED], UNIT_COUNT).text);
        path_stack_write_text(out, &writer->table.paths, row->stacks.items[at]->parent,
                              writer->shape->depth);
    }
}

static void write_details(const struct writer *writer, struct lock_row *row)
{
    struct buffer *out = &writer->out->text;
    buffer_add_char(out, '\n');
    color_set(out, writer->out->color, SGR_BOLD);
    write_lock_name(writer, row);
    color_set(out, writer->out->color, SGR_RESET);
    buffer_add_char(out, '\n');
    write_stacks(writer, row, LOCK_WAIT);
    write_stacks(writer, row, row->weights[LOCK_BLOCKING] ? LOCK_BLOCKING : LOCK_HELD);
    if (!row->identity->is_sampled && row->weights[LOCK_BLOCKING] < row->weights[LOCK_WAIT] / 2)
        buffer_add(out, "  For most of the wait no holder was seen: it was in another process, or "
                        "had the lock\n  before the trace, or the waiter needed a CPU.\n");
    stream_commit(writer->out);
}

void locks_write_text(struct stream *out, const struct locks *locks,
                      const struct path_report *report)
{
    struct writer writer = {out, &report->shape};
    lock_table_init(&writer.table, locks, report);
    struct lock_row **rows = writer.table.rows.items;
    size_t count =
        min_u64(writer.table.rows.count, report->shape.top ? report->shape.top : DEFAULT_LOCKS);
    for (size_t at = 0; at < count; at++)
        writer.names_process |= rows[at]->identity->pid != rows[0]->identity->pid;

    if (count)
        write_summary(&writer, count);
    else
        buffer_add(&out->text,
                   "No pthread mutex or rwlock was used, and no other lock was waited for.\n");
    /* With no contention at all, the longest holds are the next best thing. */
    for (size_t at = 0; at < (report->shape.top ? count : min_u64(count, DETAILED_LOCKS)); at++)
        if (rows[at]->weights[rows[0]->weights[LOCK_WAIT] ? LOCK_WAIT : LOCK_HELD])
            write_details(&writer, rows[at]);
    lock_table_deinit(&writer.table);
}
