#include "views/locks/lock_report.h"

#include "report/color.h"
#include "report/escape.h"
#include "report/json.h"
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

static void write_lock_name(const struct writer *writer, struct buffer *out,
                            const struct lock_row *row)
{
    escape_text(out, row->frame->name);
    if (row->identity->is_rwlock && row->identity->variable)
        buffer_add(out, " (rwlock)");
    if (writer->names_process && row->identity->pid)
        buffer_printf(out, " in process %d", row->identity->pid);
}

void lock_add_figures(struct sheet *sheet, const uint64_t *weights, bool is_sampled)
{
    static const struct column columns[] = {
        [LOCK_ACQUISITIONS] = {"acquisitions", "acquisitions", UNIT_COUNT},
        [LOCK_CONTENDED] = {"contended", "contended", UNIT_COUNT},
        [LOCK_WAIT] = {"wait_ns", "waited", UNIT_NANOSECONDS},
        [LOCK_HELD] = {"held_ns", "held", UNIT_NANOSECONDS},
        [LOCK_BLOCKING] = {"blocking_ns"},
    };
    for (size_t metric = 0; metric < COUNT_OF(columns); metric++)
        sheet_known_amount(sheet, columns[metric],
                           !sheet_is_text(sheet) || !is_sampled || metric == LOCK_WAIT,
                           weights[metric]);
}

static void add_stacks(const struct writer *writer, struct sheet *sheet, struct lock_row *row)
{
    sheet_begin_parts(sheet, "stacks");
    path_stacks_sort(&row->stacks, LOCK_WAIT);
    vec_for_each (stack, &row->stacks) {
        sheet_begin_row(sheet);
        lock_add_figures(sheet, (*stack)->self, row->identity->is_sampled);
        path_stack_write_json(sheet_fields(sheet), &writer->table.paths, (*stack)->parent,
                              (struct stack_depth){.counted = writer->shape->depth});
        sheet_end_row(sheet);
    }
    sheet_end_parts(sheet);
}

/* A record has all of its lock's stacks. Text has the main ones after the table. */
static void write_lock(const struct writer *writer, struct sheet *sheet, struct lock_row *row,
                       uint64_t elapsed)
{
    const struct lock_identity *lock = row->identity;
    struct buffer *fields = sheet_fields(sheet);
    sheet_begin_row(sheet);
    json_unsigned(fields, "ts_ns", elapsed);
    json_signed(fields, "pid", lock->pid);
    json_address(fields, "address", lock->address);
    json_string(fields, "name", lock->variable);
    json_string(fields, "kind",
                lock->is_sampled  ? "sampled"
                : lock->is_rwlock ? "rwlock"
                                  : "mutex");
    lock_add_figures(sheet, row->weights, lock->is_sampled);
    write_lock_name(writer, sheet_label(sheet), row);
    if (sheet->is_json)
        add_stacks(writer, sheet, row);
    sheet_end_row(sheet);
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
                              (struct stack_depth){.counted = writer->shape->depth});
    }
}

static void write_details(const struct writer *writer, struct lock_row *row)
{
    struct buffer *out = &writer->out->text;
    buffer_add_char(out, '\n');
    color_set(out, writer->out->color, SGR_BOLD);
    write_lock_name(writer, out, row);
    color_set(out, writer->out->color, SGR_RESET);
    buffer_add_char(out, '\n');
    write_stacks(writer, row, LOCK_WAIT);
    write_stacks(writer, row, row->weights[LOCK_BLOCKING] ? LOCK_BLOCKING : LOCK_HELD);
    if (!row->identity->is_sampled && row->weights[LOCK_BLOCKING] < row->weights[LOCK_WAIT] / 2)
        buffer_add(out, "  For most of the wait no holder was seen: it was in another process, or "
                        "had the lock\n  before the trace, or the waiter needed a CPU.\n");
    stream_commit(writer->out);
}

void locks_write(struct stream *out, bool is_json, const struct locks *locks,
                 const struct path_report *report)
{
    struct writer writer = {out, &report->shape};
    AUTO_SHEET sheet = {out,         is_json,    .record = "lock", .subject = "lock",
                        .width = 12, .indent = 1};
    lock_table_init(&writer.table, locks, report);
    struct lock_row **rows = writer.table.rows.items;
    size_t top = report->shape.top;
    size_t count = min_u64(writer.table.rows.count, top ? top : is_json ? SIZE_MAX : DEFAULT_LOCKS);
    for (size_t at = 0; at < count; at++)
        writer.names_process |= rows[at]->identity->pid != rows[0]->identity->pid;

    for (size_t at = 0; at < count; at++)
        write_lock(&writer, &sheet, rows[at], report->elapsed);
    sheet_leave_out(&sheet, writer.table.rows.count - count);
    if (!count)
        buffer_add(sheet_remark(&sheet),
                   "No pthread mutex or rwlock was used, and no other lock was waited for.\n");
    /* With no contention at all, the longest holds are the next best thing. */
    for (size_t at = 0; !is_json && at < (top ? count : min_u64(count, DETAILED_LOCKS)); at++)
        if (rows[at]->weights[rows[0]->weights[LOCK_WAIT] ? LOCK_WAIT : LOCK_HELD])
            write_details(&writer, rows[at]);
    lock_table_deinit(&writer.table);
}
