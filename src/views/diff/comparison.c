#include "views/diff/comparison.h"

#include "report/escape.h"
#include "report/paths/path_parts.h"

static struct compared_report *report_titled(struct run_comparison *comparison, const char *title)
{
    vec_for_each (known, &comparison->reports)
        if (strcmp((*known)->report.title, title) == 0)
            return *known;
    struct compared_report *compared = NEW(struct compared_report);
    path_tree_init(&compared->tree, UINT32_MAX);
    vec_push(&comparison->reports, compared);
    return compared;
}

/* A function is the same one in another build of the program, under any file name. */
static void take_paths(struct path_taker *taker, const struct path_report *report)
{
    struct run_comparison *comparison = CONTAINER_OF(taker, struct run_comparison, taker);
    struct compared_report *compared = report_titled(comparison, report->title);
    const struct path_shape whole = {.by_callers = report->shape.by_callers,
                                     .callees = report->shape.callees};
    AUTO_PATH_TABLE table;
    path_report_table(
        &table, report,
        (struct path_table_config){.shape = &whole, .merge_depth = DEEPEST_LISTED_PATH});
    unsigned calls = 0;
    while (calls < table.metric_count && strcmp(table.metrics[calls].name, "calls") != 0)
        calls++;
    compared->report = *report;
    compared->metric = report->metrics[report->weight];
    compared->has_calls = calls < table.metric_count && calls != report->weight;

    AUTO_FREE path_id *path_of = xcalloc(table.rows.count, sizeof *path_of);
    for (size_t i = 1; i < table.rows.count; i++) {
        const struct path_row *row = &table.rows.items[i];
        const struct path_frame *frame = path_frame_named(row->frame->kind, row->frame->name, NULL);
        path_of[i] = path_extend(&compared->tree, path_of[row->parent], frame);
        path_add(&compared->tree, path_of[i], CHANGE_AMOUNT + comparison->side,
                 row->self[report->weight]);
        if (compared->has_calls)
            path_add(&compared->tree, path_of[i], CHANGE_CALLS + comparison->side,
                     row->self[calls]);
    }
}

void comparison_init(struct run_comparison *comparison, const char *const paths[SIDES])
{
    *comparison = (struct run_comparison){{take_paths}, .paths = {paths[SIDE_A], paths[SIDE_B]}};
}

void comparison_deinit(struct run_comparison *comparison)
{
    for (enum side side = SIDE_A; side < SIDES; side++)
        behaviour_deinit(&comparison->behaviours[side]);
    vec_for_each (compared, &comparison->reports) {
        path_tree_deinit(&(*compared)->tree);
        free(*compared);
    }
    vec_deinit(&comparison->reports);
}

void comparison_write(struct run_comparison *comparison, const struct options *options,
                      enum output_format format, struct stream *out)
{
    for (enum side side = SIDE_A; side < SIDES && format == FORMAT_TEXT; side++) {
        buffer_printf(&out->text, "%c: ", 'A' + side);
        escape_text(&out->text, comparison->paths[side]);
        buffer_add_char(&out->text, '\n');
    }
    if (options_have_view(options, &behaviour_view))
        differences_write(comparison, options, format, out);
    vec_for_each (compared, &comparison->reports)
        changes_write(comparison, *compared, options, format, out);
}
