#include "report/paths/path_parts.h"

#include "report/json.h"

#include <stdio.h>

void path_report_table(struct path_table *table, const struct path_report *report,
                       struct path_table_config config)
{
    config.metrics = report->metrics;
    config.weight = report->weight;
    config.shape = config.shape ? config.shape : &report->shape;
    path_table_init(table, report->tree, &config);
}

const char *path_frame_origin(const struct path_frame *frame)
{
    if (frame->kind == FRAME_USER || frame->kind == FRAME_GROUP || *frame->name == '[')
        return NULL;
    return frame->object ? frame->object : frame_kind_name(frame->kind);
}

void path_frame_write_json(struct buffer *out, const struct path_frame *frame)
{
    json_string(out, "name", frame->name);
    json_string(out, "kind", frame_kind_name(frame->kind));
    if (frame->language) {
        json_string(out, "language", language_name(frame->language));
        json_string(out, "function", frame->name);
    }
    if (frame->object)
        json_string(out, "object", frame->object);
    if (frame->file) {
        json_string(out, "file", frame->file);
        json_unsigned(out, "line", frame->line);
    }
}

void path_weight_write_json(struct buffer *out, const char *prefix,
                            const struct path_metric *metric, uint64_t weight)
{
    char key[64];
    snprintf(key, sizeof key, "%s%s%s", prefix, metric->name,
             metric->unit == UNIT_NANOSECONDS ? "_ns" : "");
    json_unsigned(out, key, weight);
}
