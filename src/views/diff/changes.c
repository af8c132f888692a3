/* A report as a difference: each function's own amount in both runs, with what grew most first. */
#include "views/diff/comparison.h"

#include "report/escape.h"
#include "report/json.h"
#include "report/paths/path_parts.h"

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

static void add_row(struct buffer *out, const struct compared_report *compared,
                    const struct change *change)
{
    const uint64_t *weights = change->weights;
    const struct path *paths = compared->tree.paths.items;
    enum metric_unit unit = compared->metric.unit;
    AUTO_FREE char *growth = xasprintf("%c%s", has_grown(weights) ? '+' : '-',
                                       amount_text(distance(weights), unit).text);
    buffer_printf(out, "%11s", growth);
    for (enum side side = SIDE_A; side < SIDES; side++)
        buffer_printf(out, " %10s", amount_text(weights[CHANGE_AMOUNT + side], unit).text);
    for (enum side side = SIDE_A; side < SIDES && compared->has_calls; side++)
        buffer_printf(out, " %11s", amount_text(weights[CHANGE_CALLS + side], UNIT_COUNT).text);
    buffer_add(out, "  ");
    escape_text(out, change->frame ? change->frame->name : "total");
    path_id caller = paths[change->most_changed].parent;
    for (unsigned shown = 0; caller && shown < CALLERS_SHOWN;
         shown++, caller = paths[caller].parent) {
        buffer_add(out, " < ");
        escape_text(out, paths[caller].frame->name);
    }
    buffer_add_char(out, '\n');
}

static void write_text(struct stream *out, const struct compared_report *compared, size_t rows)
{
    change_list changes = {0};
    struct change total = list_changes(&changes, &compared->tree, rows);
    buffer_printf(&out->text, "\n%s: the largest changes in own %s\n%11s %10s %10s",
                  compared->report.title, compared->metric.name, "change", "A", "B");
    if (compared->has_calls)
        buffer_printf(&out->text, " %11s %11s", "calls in A", "calls in B");
    buffer_add_char(&out->text, '\n');
    vec_for_each (change, &changes)
        add_row(&out->text, compared, change);
    add_row(&out->text, compared, &total);
    vec_deinit(&changes);
}

/* Outermost first. Returns how many. */
static size_t list_frames(const struct path_tree *tree, path_id id, const char ***names)
{
    const struct path *paths = tree->paths.items;
    size_t count = paths[id].depth;
    *names = xcalloc(count, sizeof **names);
    for (size_t at = count; id && at; id = paths[id].parent)
        (*names)[--at] = paths[id].frame->name;
    return count;
}

static void write_json(struct stream *stream, const struct compared_report *compared, size_t rows)
{
    static const char *const units[] = {
        [UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "ns", [UNIT_BYTES] = "bytes"};
    struct buffer *out = &stream->text;
    change_list changes = {0};
    list_changes(&changes, &compared->tree, rows);
    vec_for_each (change, &changes) {
        AUTO_FREE const char **names = NULL;
        size_t count = list_frames(&compared->tree, change->most_changed, &names);
        json_begin_record(out, "change");
        json_string(out, "report", compared->report.title);
        json_string(out, "name", change->frame->name);
        json_string(out, "unit", units[compared->metric.unit]);
        json_unsigned(out, "a", change->weights[CHANGE_AMOUNT + SIDE_A]);
        json_unsigned(out, "b", change->weights[CHANGE_AMOUNT + SIDE_B]);
        if (compared->has_calls) {
            json_unsigned(out, "a_calls", change->weights[CHANGE_CALLS + SIDE_A]);
            json_unsigned(out, "b_calls", change->weights[CHANGE_CALLS + SIDE_B]);
        }
        json_begin_array(out, "path");
        for (size_t i = 0; i < count; i++)
            json_string(out, NULL, names[i]);
        json_end_array(out);
        json_end_record(out);
        stream_commit(stream);
    }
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
    else if (format == FORMAT_JSON)
        write_json(out, compared, options->top ? options->top : SIZE_MAX);
    else
        write_text(out, compared, options->top ? options->top : DEFAULT_ROWS);
}
