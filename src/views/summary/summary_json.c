#include "report/histogram_report.h"
#include "report/json.h"
#include "symbols/locate.h"
#include "views/summary/summary_table.h"

struct writer {
    struct stream *out;
    const struct summary_format *format;
    uint64_t elapsed;
};

static void write_group(struct buffer *out, const struct summary_group *group)
{
    if (group->pid)
        json_signed(out, "pid", group->pid);
    if (group->tid)
        json_signed(out, "tid", group->tid);
    if (group->comm)
        json_string(out, "comm", group->comm);
    if (group->caller) {
        json_string(out, "caller", group->caller->label);
        json_string(out, "caller_object", group->caller->object);
        json_address(out, "caller_address", group->caller->address);
    }
}

static void write_distribution(struct buffer *out, const struct summary_row *row,
                               const struct summary_format *format)
{
    json_unsigned(out, "min_ns", row->time.min);
    json_unsigned(out, "p50_ns", summary_percentile(row, 50));
    json_unsigned(out, "p90_ns", summary_percentile(row, 90));
    json_unsigned(out, "p99_ns", summary_percentile(row, 99));
    json_unsigned(out, "max_ns", row->time.max);
    if (format->histograms)
        histogram_write_json(out, "histogram", row->histogram);
}

static void write_row(const struct writer *writer, const struct summary_row *row)
{
    struct buffer *out = &writer->out->text;
    const struct callee *callee = row->callee;
    json_begin_record(out, "summary");
    json_string(out, "kind", call_kind_name(callee->kind));
    json_string(out, "name", callee->name);
    if (callee->kind == CALL_FUNCTION)
        json_string(out, "object", callee->object);
    if (callee->kind == CALL_SYSCALL && callee->abi != abis[0])
        json_string(out, "abi", callee->abi->name);
    if (row->group)
        write_group(out, row->group);
    json_unsigned(out, "ts_ns", writer->elapsed);
    json_unsigned(out, "calls", row->calls);
    json_unsigned(out, "errors", row->errors);
    json_unsigned(out, "total_ns", row->time.total);
    if (row->estimated_calls)
        json_unsigned(out, "estimated_calls", row->estimated_calls);
    if (summary_row_is_unresolved(row))
        json_unsigned(out, "resolution_ns", row->resolution);
    if (call_kind_is_timed(callee->kind))
        write_distribution(out, row, writer->format);
    json_end_record(out);
    stream_commit(writer->out);
}

static void write_table(void *writer, const struct summary_table *table)
{
    vec_for_each (row, &table->rows)
        write_row(writer, *row);
}

void summary_write_json(struct stream *out, const struct summary *summary,
                        const struct summary_format *format, uint64_t now, uint64_t elapsed)
{
    summary_each_table(summary, format, write_table, &(struct writer){out, format, elapsed});
    struct summary_coverage coverage = summary_coverage(summary, now);
    json_begin_record(&out->text, "elapsed");
    json_unsigned(&out->text, "ts_ns", elapsed);
    json_unsigned(&out->text, "threads", coverage.thread_count);
    json_unsigned(&out->text, "thread_ns", coverage.elapsed);
    json_unsigned(&out->text, "outside_calls_ns", coverage.outside_calls);
    json_end_record(&out->text);
}
