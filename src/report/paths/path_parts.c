#include "report/paths/path_parts.h"

#include "report/json.h"
#include "report/timestamp.h"

#include <inttypes.h>
#include <stdio.h>

void path_report_table(struct path_table *table, const struct path_report *report,
                       struct path_table_config config)
{
    config.metrics = report->metrics;
    config.weight = report->weight;
    config.shape = config.shape ? config.shape : &report->shape;
    path_table_init(table, report->tree, &config);
}

static struct amount_text count_text(uint64_t count)
{
    char digits[24];
    struct amount_text result = {0};
    char *out = result.text;
    for (int at = 0, length = snprintf(digits, sizeof digits, "%" PRIu64, count); at < length;) {
        *out++ = digits[at++];
        if (at < length && (length - at) % 3 == 0)
            *out++ = ',';
    }
    return result;
}

struct amount_text amount_text(uint64_t amount, enum metric_unit unit)
{
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
    if (unit == UNIT_COUNT)
        return count_text(amount);
    struct duration_text scaled =
        unit == UNIT_BYTES ? scaled_text(amount, 1024, sizes) : duration_text(amount);
    struct amount_text result;
    _Static_assert(sizeof result.text >= sizeof scaled.text, "it must fit");
    memcpy(result.text, scaled.text, sizeof scaled.text);
    return result;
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
