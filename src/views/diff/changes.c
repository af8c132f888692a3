/* A report as a difference: each function's own amount in both runs, with what grew most first. */
#include "views/diff/comparison.h"

#include "report/json.h"
#include "report/paths/path_parts.h"
#include "report/sheet.h"

enum {
    DEFAULT_ROWS = 20,
    CALLERS_SHOWN = 3,
};

struct change {
    const struct path_frame *frame;
    uint64_t weights[PATH_METRICS];
    path_id most_changed; /* of the paths that end in it */
};

typedef VEC(struct change) change_list;

static uint64_t distance(const uint64_t *weights)
{
    uint64_t a = weights[CHANGE_AMOUNT + SIDE_A], b = weights[CHANGE_AMOUNT + SIDE_B];
    return max_u64(a, b) - min_u64(a, b);
}

static bool has_grown(const uint64_t *weights)
{
    return weights[CHANGE_AMOUNT + SIDE_B] >= weights[CHANGE_AMOUNT + SIDE_A];
}

static int compare_distances(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    int order = compare_u64(distance(b->weights), distance(a->weights));
    return order ? order : strcmp(a->frame->name, b->frame->name);
}

static int compare_growth(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    if (has_grown(a->weights) != has_grown(b->weights))
        return has_grown(a->weights) ? -1 : 1;
    return has_grown(a->weights) ? compare_distances(a, b) : compare_distances(b, a);
}

/* Returns the sum of all. */
static struct change list_changes(change_list *changes, const struct path_tree *tree, size_t limit)
{
    const struct path *paths = tree->paths.items;
    struct change total = {0};
    change_list by_frame = {0};
    for (path_id id = 1; id < tree->paths.count; id++) {
        struct change *change = vec_slot(&by_frame, paths[id].frame->id);
        if (!change->frame ||
            distance(paths[id].weights) > distance(paths[change->most_changed].weights))
            change->most_changed = id;
        change->frame = paths[id].frame;
        for (size_t i = 0; i < PATH_METRICS; i++) {
            change->weights[i] += paths[id].weights[i];
            total.weights[i] += paths[id].weights[i];
        }
    }
    vec_for_each (change, &by_frame)
        if (!path_weights_are_zero(change->weights))
            vec_push(changes, *change);
    vec_deinit(&by_frame);
    vec_sort(changes, compare_distances);
    changes->count = min_u64(changes->count, limit);
    vec_sort(changes, compare_growth);
    return total;
}

/* Text has the nearest callers, and JSON the whole path, outermost first. */
static void add_path(struct sheet *sheet, const struct path *paths, path_id id)
{
    size_t count = paths[id].depth;
    AUTO_FREE const char **names = xcalloc(count, sizeof *names);
    for (size_t at = 0; at < count; at++, id = paths[id].parent)
        names[at] = paths[id].frame->name;
    for (size_t at = 1; at < min_u64(count, 1 + CALLERS_SHOWN); at++) {
        sheet_name(sheet, NULL, " < ");
        sheet_name(sheet, NULL, names[at]);
    }
    struct buffer *fields = sheet_fields(sheet);
    json_begin_array(fields, "path");
    while (count)
        json_string(fields, NULL, names[--count]);
    json_end_array(fields);
}

static void write_row(struct sheet *sheet, const struct compared_report *compared,
                      const struct change *change)
{
    static const char *const units[] = {
        [UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "ns", [UNIT_BYTES] = "bytes"};
    const uint64_t *weights = change->weights;
    enum metric_unit unit = compared->metric.unit;
    AUTO_FREE char *growth = xasprintf("%c%s", has_grown(weights) ? '+' : '-',
                                       amount_text(distance(weights), unit).text);
    sheet_begin_row(sheet);
    sheet_words(sheet, (struct column){"report"}, compared->report.title);
    sheet_name(sheet, "name", change->frame ? change->frame->name : "total");
    sheet_words(sheet, (struct column){"unit"}, units[unit]);
    sheet_words(sheet, (struct column){.title = "change"}, growth);
    sheet_amount(sheet, (struct column){"a", "A", unit, 10}, weights[CHANGE_AMOUNT + SIDE_A]);
    sheet_amount(sheet, (struct column){"b", "B", unit, 10}, weights[CHANGE_AMOUNT + SIDE_B]);
    if (compared->has_calls) {
        sheet_amount(sheet, (struct column){"a_calls", "calls in A"},
                     weights[CHANGE_CALLS + SIDE_A]);
        sheet_amount(sheet, (struct column){"b_calls", "calls in B"},
                     weights[CHANGE_CALLS + SIDE_B]);
    }
    add_path(sheet, compared->tree.paths.items, change->most_changed);
    sheet_end_row(sheet);
}

static void write_table(struct stream *out, bool is_json, const struct compared_report *compared,
                        size_t top)
{
    AUTO_SHEET sheet = {out, is_json, .record = "change", .subject = "", .width = 11};
    change_list changes = {0};
    struct change total = list_changes(&changes, &compared->tree,
                                       top       ? top
                                       : is_json ? SIZE_MAX
                                                 : DEFAULT_ROWS);
    buffer_printf(sheet_remark(&sheet), "\n%s: the largest changes in own %s\n",
                  compared->report.title, compared->metric.name);
    vec_for_each (change, &changes)
        write_row(&sheet, compared, change);
    if (!is_json)
        write_row(&sheet, compared, &total);
    vec_deinit(&changes);
}

static void write_flames(struct stream *out, const struct run_comparison *comparison,
                         const struct compared_report *compared, const struct options *options)
{
    AUTO_FREE char *subject =
        xasprintf("%s against %s", comparison->paths[SIDE_B], comparison->paths[SIDE_A]);
    struct path_report report = {
        .title = compared->report.title,
        .tree = &compared->tree,
        .metrics = {[SIDE_A] = {"before", compared->metric.unit},
                    [SIDE_B] = {"after", compared->metric.unit}},
        .weight = SIDE_B,
        .has_baseline = true,
        .shape = {options->shape.depth, options->shape.threshold},
        .host = options->host,
        .subject = subject,
        .start = compared->report.start,
        .end = compared->report.end,
    };
    path_write_svg(out, &report);
}

void changes_write(const struct run_comparison *comparison, const struct compared_report *compared,
                   const struct options *options, enum output_format format, struct stream *out)
{
    if (format == FORMAT_SVG)
        write_flames(out, comparison, compared, options);
    else
        write_table(out, format == FORMAT_JSON, compared, options->top);
}
