#include "report/json.h"
#include "report/paths/path_parts.h"
#include "views/memory/allocation_stacks.h"
#include "views/memory/memory_report.h"

static void write_usage(struct buffer *out, const struct memory_usage *usage)
{
    json_unsigned(out, "size_bytes", usage->size);
    json_unsigned(out, "rss_bytes", usage->rss);
    json_unsigned(out, "pss_bytes", usage->pss);
    json_unsigned(out, "swap_bytes", usage->swap);
}

static void begin_record(struct buffer *out, const char *type, const struct memory_report *report)
{
    json_begin_record(out, type);
    json_unsigned(out, "ts_ns", report->paths->elapsed);
}

static void write_kind(struct buffer *out, const struct memory_report *report,
                       const struct process_regions *process, enum region_kind kind)
{
    uint64_t count = 0, top = report->paths->shape.top;
    begin_record(out, "memory", report);
    json_signed(out, "pid", process->pid);
    json_string(out, "region", region_kind_name(kind));
    write_usage(out, &process->kinds[kind]);
    json_begin_array(out, "parts");
    vec_for_each (region, &process->regions) {
        if (region->kind != kind || (top && count++ >= top))
            continue;
        json_begin_object(out, NULL);
        json_string(out, "name", region->name);
        if (region->tid)
            json_signed(out, "tid", region->tid);
        write_usage(out, &region->usage);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_record(out);
}

static void write_process(struct buffer *out, const struct memory_report *report,
                          const struct process_regions *process)
{
    for (enum region_kind kind = 0; kind < REGION_KIND_COUNT; kind++)
        write_kind(out, report, process, kind);
    begin_record(out, "memory_total", report);
    json_signed(out, "pid", process->pid);
    json_string(out, "comm", process->comm);
    json_bool(out, "exited", process->has_ended);
    write_usage(out, &process->total);
    json_unsigned(out, "unattributed_bytes", process->unattributed);
    json_begin_object(out, "xtrace");
    write_usage(out, &process->tracer);
    json_end_object(out);
    json_end_record(out);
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
    unsigned depth = shape->depth ? shape->depth : UINT32_MAX;
    if (shape->depth)
        allocation_stacks_merge(&table, depth);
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
                              allocation_stack_depth(&table, stacks.items[at], depth));
        json_end_record(&stream->text);
        stream_commit(stream);
    }
    vec_deinit(&stacks);
}

void memory_write_json(struct stream *stream, const struct memory_report *report)
{
    for (size_t i = 0; i < report->process_count; i++) {
        write_process(&stream->text, report, &report->processes[i]);
        stream_commit(stream);
    }
    begin_record(&stream->text, "allocation_total", report);
    write_weights(&stream->text, report, report->totals.metrics);
    json_unsigned(&stream->text, "older_frees", report->totals.older_frees);
    json_end_record(&stream->text);
    write_stacks(stream, report);
}
