/* The callgrind format: each function's own cost, and the cost of each call that it makes. */
#include "report/escape.h"
#include "report/paths/path_parts.h"

#include <inttypes.h>

struct writer {
    struct stream *out;
    const struct path_table *table;
    unsigned order[PATH_METRICS]; /* readers sort by the first */
    VEC(bool) named;              /* by frame id */
};

/* Paths of one frame are functions, and those of two are calls. */
static void collect_graph(struct path_tree *graph, const struct path_table *table)
{
    const struct path_frame *root = path_frame_named(FRAME_GROUP, "[root]", NULL);
    for (size_t at = 1; at < table->rows.count; at++) {
        const struct path_row *row = &table->rows.items[at];
        const struct path_frame *caller = row->parent ? table->rows.items[row->parent].frame : root;
        path_id call = path_extend(graph, path_extend(graph, PATH_ROOT, caller), row->frame);
        path_id function = path_extend(graph, PATH_ROOT, row->frame);
        for (unsigned metric = 0; metric < table->metric_count; metric++) {
            path_add(graph, function, metric, row->self[metric]);
            path_add(graph, call, metric, path_row_amount(table, row, metric));
        }
    }
}

static void write_function(struct writer *writer, const char *prefix,
                           const struct path_frame *frame)
{
    struct buffer *out = &writer->out->text;
    buffer_printf(out, "%sob=", prefix);
    escape_text(out, frame->object ? frame->object : frame_kind_name(frame->kind));
    buffer_printf(out, "\n%sfn=(%u)", prefix, frame->id + 1);
    bool *named = vec_slot(&writer->named, frame->id);
    if (!*named) {
        buffer_add_char(out, ' ');
        escape_text(out, frame->name);
        /* callgrind_annotate would take it for the library function of that name. */
        if (frame->kind == FRAME_SYSCALL)
            buffer_add(out, " [syscall]");
    }
    *named = true;
    buffer_add_char(out, '\n');
}

static void write_costs(const struct writer *writer, const char *label, const uint64_t *weights)
{
    struct buffer *out = &writer->out->text;
    buffer_add(out, label);
    for (unsigned at = 0; at < writer->table->metric_count; at++)
        if (!writer->table->metrics[writer->order[at]].is_own || at == 0)
            buffer_printf(out, " %" PRIu64, weights[writer->order[at]]);
    buffer_add_char(out, '\n');
    stream_commit(writer->out);
}

/* Readers drop a call that was made no times, as those of a sample or of an attach seem to be. */
static uint64_t times_called(const struct path_table *table, const struct path *call)
{
    for (unsigned metric = 0; metric < table->metric_count; metric++)
        if (table->metrics[metric].is_own && call->weights[metric])
            return call->weights[metric];
    return 1;
}

static void write_heading(struct writer *writer, const struct path_report *report)
{
    struct buffer *out = &writer->out->text;
    buffer_add(out, "# callgrind format\nversion: 1\ncreator: xtrace " PACKAGE_VERSION "\ncmd: ");
    escape_text(out, report->subject);
    buffer_add(out, "\npositions: line\nevents:");
    for (unsigned at = 0; at < writer->table->metric_count; at++) {
        writer->order[at] = (report->weight + at) % writer->table->metric_count;
        const struct path_metric *metric = &writer->table->metrics[writer->order[at]];
        if (!metric->is_own || at == 0)
            buffer_printf(out, " %s%s", metric->name,
                          metric->unit == UNIT_NANOSECONDS ? "_ns" : "");
    }
    buffer_add_char(out, '\n');
    write_costs(writer, "summary:", writer->table->rows.items[0].total);
    buffer_add(out, "\nfl=???\n");
}

bool path_write_callgrind(struct stream *out, const struct path_report *report)
{
    AUTO_PATH_TABLE table;
    path_report_table(&table, report, (struct path_table_config){.absorbs_hidden = true});
    CLEANUP(path_tree_deinit) struct path_tree graph;
    path_tree_init(&graph, UINT32_MAX);
    collect_graph(&graph, &table);

    struct writer writer = {.out = out, .table = &table};
    write_heading(&writer, report);
    for (path_id id = 1; id < graph.paths.count; id++) {
        const struct path *path = &graph.paths.items[id];
        if (path->parent == PATH_ROOT) {
            write_function(&writer, "", path->frame);
        } else {
            write_function(&writer, "", graph.paths.items[path->parent].frame);
            write_function(&writer, "c", path->frame);
            buffer_printf(&out->text, "calls=%" PRIu64 " 0\n", times_called(&table, path));
        }
        write_costs(&writer, "0", path->weights);
    }
    vec_deinit(&writer.named);
    return !table.has_merged;
}
