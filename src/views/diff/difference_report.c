/* The differences of two runs, as text and as JSON. */
#include "report/escape.h"
#include "report/json.h"
#include "views/diff/comparison.h"

enum {
    DEFAULT_ROWS = 12, /* of the last two ranks */
    WIDEST_COLUMN = 44,
};

static const char *const topic_names[] = {
    [TOPIC_FILE] = "file",   [TOPIC_LIBRARY] = "library",
    [TOPIC_EXEC] = "exec",   [TOPIC_CONNECTION] = "connection",
    [TOPIC_ERROR] = "error", [TOPIC_ENVIRONMENT] = "environment",
    [TOPIC_EXIT] = "exit",
};

static void add_cell(struct buffer *out, const char *text, size_t width)
{
    size_t start = out->length;
    escape_text(out, text ? text : "-");
    buffer_add_repeated(out, ' ', width ? 2 + excess(width, out->length - start) : 0);
}

static void write_rank(struct buffer *out, const struct difference *first, size_t count,
                       size_t limit)
{
    static const char *const titles[] = {
        [RANK_CONFLICT] = "Went differently",
        [RANK_SETTING] = "Started differently",
        [RANK_ENDING] = "Ended differently",
        [RANK_ONLY_ONE] = "Used in only one",
        [RANK_ONLY_SOUGHT] = "Looked for in only one, and not there",
    };
    size_t shown = min_u64(count, limit), name_width = 1, width = 1;
    for (const struct difference *row = first; row < first + shown; row++) {
        name_width = max_u64(name_width, min_u64(strlen(row->name), WIDEST_COLUMN));
        width = max_u64(width, min_u64(row->outcomes[SIDE_A] ? strlen(row->outcomes[SIDE_A]) : 0,
                                       WIDEST_COLUMN));
    }
    buffer_printf(out, "\n%s\n", titles[first->rank]);
    for (const struct difference *row = first; row < first + shown; row++) {
        buffer_printf(out, "  %-12s", topic_names[row->topic]);
        add_cell(out, row->name, name_width);
        buffer_add(out, "A: ");
        add_cell(out, row->outcomes[SIDE_A], width);
        buffer_add(out, "B: ");
        add_cell(out, row->outcomes[SIDE_B], 0);
        buffer_add_char(out, '\n');
    }
    if (shown < count)
        buffer_printf(out, "  and %zu more; --top %zu shows them\n", count - shown, count);
}

static void write_text(struct buffer *out, const difference_list *differences, uint64_t top)
{
    const struct difference *rows = differences->items;
    if (!differences->count)
        buffer_add(out, "\nNo differences in files, libraries, programs, connections, errors, the "
                        "environment or how they ended.\n");
    for (size_t start = 0, end = 0; start < differences->count; start = end) {
        while (end < differences->count && rows[end].rank == rows[start].rank)
            end++;
        write_rank(out, rows + start, end - start,
                   top                                 ? top
                   : rows[start].rank >= RANK_ONLY_ONE ? DEFAULT_ROWS
                                                       : SIZE_MAX);
    }
}

static void write_json(struct stream *out, const struct difference *difference)
{
    json_begin_record(&out->text, "difference");
    json_string(&out->text, "what", topic_names[difference->topic]);
    json_string(&out->text, "name", difference->name);
    json_string(&out->text, "a", difference->outcomes[SIDE_A]);
    json_string(&out->text, "b", difference->outcomes[SIDE_B]);
    json_end_record(&out->text);
    stream_commit(out);
}

void differences_write(const struct run_comparison *comparison, const struct options *options,
                       enum output_format format, struct stream *out)
{
    difference_list differences = differences_find(comparison->behaviours);
    if (format == FORMAT_TEXT)
        write_text(&out->text, &differences, options->top);
    for (size_t i = 0;
         format == FORMAT_JSON && i < differences.count && (!options->top || i < options->top); i++)
        write_json(out, &differences.items[i]);
    vec_deinit(&differences);
}
