#include "report/json.h"
#include "report/paths/path_parts.h"
#include "views/memory/allocation_stacks.h"
#include "views/memory/memory_report.h"

static void begin_record(struct buffer *out, const char *type, const struct memory_report *report)
{
    json_begin_record(out, type);
    json_unsigned(out, "ts_ns", report->paths->elapsed);
}

static void write_weights(struct buffer *out, const struct memory_report *report,
                          const uint64_t *weights)
{
    for (unsigned metric = 0; report->paths->metrics[metric].name; metric++)
        path_weight_write_json(out, "", &report->paths->metrics[metric], weights[metric]);
}

static void write_stacks(struct stream *stream, const struct memory_report *report)
{
    const struct path_shape *shape = &report->paths->shape;
    AUTO_PATH_TABLE table;
    path_stacks_table(&table, report->paths);
    if (shape->depth)
        allocation_stacks_merge(&table, shape->depth);
    path_stacks stacks = {0};
    vec_for_each (row, &table.rows)
        if (!path_weights_are_zero(row->self))
            vec_push(&stacks, row);
    path_stacks_sort(&stacks, ALLOCATION_LIVE);
    for (size_t at = 0; at < stacks.count && (!shape->top || at < shape->top); at++) {
        begin_record(&stream->text, "allocation", report);
        write_weights(&stream->text, report, stacks.items[at]->self);
        path_stack_write_json(&stream->text, &table,
                              (uint32_t)(stacks.items[at] - table.rows.items),
                              allocation_stack_depth(&table, stacks.items[at], shape->depth));
        json_end_record(&stream->text);
        stream_commit(stream);
    }
    vec_deinit(&stacks);
}

void allocations_write_json(struct stream *stream, const struct memory_report *report)
{
    begin_record(&stream->text, "allocation_total", report);
    write_weights(&stream->text, report, report->totals.metrics);
    json_unsigned(&stream->text, "older_frees", report->totals.older_frees);
    json_end_record(&stream->text);
    write_stacks(stream, report);
}
