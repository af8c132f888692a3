/* Folded stacks: "outer;inner COUNT". */
#include "base/clock.h"
#include "report/escape.h"
#include "report/paths/path_parts.h"

static void add_frame(struct buffer *line, const struct path_frame *frame)
{
    if (line->length)
        buffer_add_char(line, ';');
    size_t start = line->length;
    escape_text(line, frame->plain_name);
    for (size_t at = start; at < line->length; at++)
        if (line->data[at] == ';')
            line->data[at] = ':';
}

bool path_write_folded(struct stream *out, const struct path_report *report)
{
    AUTO_PATH_TABLE table;
    path_report_table(
        &table, report,
        (struct path_table_config){.absorbs_hidden = true, .merge_depth = DEEPEST_LISTED_PATH});
    bool is_time = table.metrics[report->folded_weight].unit == UNIT_NANOSECONDS;
    CLEANUP(buffer_deinit) struct buffer line = {0};
    AUTO_FREE size_t *length_at_depth = xcalloc(table.rows.count, sizeof *length_at_depth);
    for (size_t at = 1; at < table.rows.count; at++) {
        const struct path_row *row = &table.rows.items[at];
        line.length = length_at_depth[row->depth - 1];
        add_frame(&line, row->frame);
        length_at_depth[row->depth] = line.length;

        uint64_t weight = row->self[report->folded_weight];
        uint64_t count = is_time ? (weight + NS_PER_US / 2) / NS_PER_US : weight;
        if (!count)
            continue;
        buffer_add_bytes(&out->text, line.data, line.length);
        buffer_add_char(&out->text, ' ');
        buffer_add_unsigned(&out->text, count);
        buffer_add_char(&out->text, '\n');
        stream_commit(out);
    }
    return !table.has_merged;
}
