/* Weighted paths as JSON: a record for each, which names its parent. */
#include "report/json.h"
#include "report/paths/path_parts.h"

static void write_weights(struct buffer *out, const struct path_table *table,
                          const struct path_row *row)
{
    for (unsigned at = 0; at < table->metric_count; at++) {
        const struct path_metric *metric = &table->metrics[at];
        path_weight_write_json(out, "", metric, path_row_amount(table, row, at));
        if (!metric->is_own)
            path_weight_write_json(out, "self_", metric, row->self[at]);
    }
}

bool path_write_json(struct stream *out, const struct path_report *report)
{
    AUTO_PATH_TABLE table;
    path_report_table(&table, report,
                      (struct path_table_config){.by_line = !report->shape.by_callers});
    struct buffer *text = &out->text;
    for (size_t id = 1; id < table.rows.count; id++) {
        const struct path_row *row = &table.rows.items[id];
        json_begin_record(text, report->type);
        if (report->profile)
            json_string(text, "profile", report->profile);
        json_unsigned(text, "ts_ns", report->elapsed);
        json_unsigned(text, "id", id);
        json_unsigned(text, "parent", row->parent);
        json_unsigned(text, "depth", row->depth);
        path_frame_write_json(text, row->frame);
        write_weights(text, &table, row);
        if ((report->shape.by_callers ? row->total : row->self)[report->weight] <
            path_report_resolution(report, row))
            json_unsigned(text, "resolution_ns", path_report_resolution(report, row));
        if (row->hidden_branches)
            json_unsigned(text, "hidden", row->hidden_branches);
        json_end_record(text);
        stream_commit(out);
    }
    return !table.has_merged;
}
