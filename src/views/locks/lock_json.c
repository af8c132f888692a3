#include "report/json.h"
#include "report/paths/path_parts.h"
#include "views/locks/lock_table.h"

static void write_weights(struct buffer *out, const struct lock_table *table,
                          const uint64_t *weights)
{
    for (unsigned metric = 0; metric < table->paths.metric_count; metric++)
        path_weight_write_json(out, "", &table->paths.metrics[metric], weights[metric]);
}

static void write_stack(struct buffer *out, const struct lock_table *table,
                        const struct path_row *stack, unsigned depth)
{
    json_begin_object(out, NULL);
    write_weights(out, table, stack->self);
    path_stack_write_json(out, &table->paths, stack->parent, depth);
    json_end_object(out);
}

void locks_write_json(struct stream *stream, const struct locks *locks,
                      const struct path_report *report)
{
    CLEANUP(lock_table_deinit) struct lock_table table;
    lock_table_init(&table, locks, report);
    struct buffer *out = &stream->text;
    const struct path_shape *shape = &report->shape;
    for (size_t at = 0; at < table.rows.count && (!shape->top || at < shape->top); at++) {
        struct lock_row *row = table.rows.items[at];
        json_begin_record(out, report->type);
        json_unsigned(out, "ts_ns", report->elapsed);
        json_signed(out, "pid", row->identity->pid);
        json_address(out, "address", row->identity->address);
        json_string(out, "name", row->identity->variable);
        json_string(out, "kind",
                    row->identity->is_sampled  ? "sampled"
                    : row->identity->is_rwlock ? "rwlock"
                                               : "mutex");
        write_weights(out, &table, row->weights);
        json_begin_array(out, "stacks");
        path_stacks_sort(&row->stacks, LOCK_WAIT);
        vec_for_each (stack, &row->stacks)
            write_stack(out, &table, *stack, shape->depth);
        json_end_array(out);
        json_end_record(out);
        stream_commit(stream);
    }
}
