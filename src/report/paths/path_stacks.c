#include "report/paths/path_stacks.h"

#include "report/escape.h"
#include "report/json.h"
#include "report/paths/path_parts.h"

enum {
    DEFAULT_DEPTH = 7,
    SHORTEST_GAP = 2,
    LIBRARY_FRAMES = 4, /* of a language's library, between a gap and the program's own code */
};

void path_stacks_table(struct path_table *table, const struct path_report *report)
{
    static const struct path_shape everything;
    path_report_table(table, report,
                      (struct path_table_config){.shape = &everything, .by_line = true});
}

static int compare_stacks(const void *left, const void *right, void *context)
{
    const struct path_row *a = *(const struct path_row *const *)left;
    const struct path_row *b = *(const struct path_row *const *)right;
    unsigned metric = *(unsigned *)context;
    int order = compare_u64(b->self[metric], a->self[metric]);
    return order ? order : compare_u64((uintptr_t)a, (uintptr_t)b);
}

void path_stacks_sort(path_stacks *stacks, unsigned metric)
{
    if (stacks->count)
        qsort_r(stacks->items, stacks->count, VEC_ITEM_SIZE(stacks), compare_stacks, &metric);
}

static void write_frame(struct buffer *out, const struct path_frame *frame)
{
    buffer_add_repeated(out, ' ', 6);
    escape_text(out, frame->name);
    if (frame->file) {
        const char *slash = strrchr(frame->file, '/');
        buffer_add(out, " at ");
        escape_text(out, slash ? slash + 1 : frame->file);
        buffer_printf(out, ":%u", frame->line);
    } else if (frame->object) {
        buffer_add(out, " in ");
        escape_text(out, frame->object);
    }
    buffer_add_char(out, '\n');
}

/* How many frames lie inside those of the program's language that are worth showing; or 0. */
static unsigned count_above_language(const struct path_row *rows, uint32_t innermost)
{
    unsigned depth = 0, first = 0;
    bool has_first = false;
    for (uint32_t at = innermost; at; at = rows[at].parent, depth++) {
        const struct path_frame *frame = rows[at].frame;
        if (frame->language && !has_first) {
            has_first = true;
            first = depth;
        }
        if (frame->language && frame->kind == FRAME_USER)
            return (unsigned)max_u64(first, excess(depth, LIBRARY_FRAMES));
    }
    return first;
}

void path_stack_choose(const struct path_table *table, uint32_t innermost, struct stack_depth depth,
                       path_frame_list *frames)
{
    const struct path_row *rows = table->rows.items;
    uint64_t end = (uint64_t)depth.uncounted + depth.counted, gap_start = 0, gap_end = 0;
    if (!depth.counted) {
        uint64_t top = max_u64(depth.uncounted, 1), above = count_above_language(rows, innermost);
        end = max_u64(top, above) + DEFAULT_DEPTH;
        gap_start = top + 1;
        gap_end = above >= gap_start + SHORTEST_GAP ? above : 0;
    }
    frames->count = 0;
    uint64_t number = 0;
    for (uint32_t at = innermost; at; at = rows[at].parent, number++) {
        if (number >= gap_start && number < gap_end) {
            if (number == gap_start)
                vec_push(frames, NULL);
        } else if (number < end || rows[at].frame->kind == FRAME_GROUP) {
            vec_push(frames, rows[at].frame);
        }
    }
}

void path_stack_write_text(struct buffer *out, const struct path_table *table, uint32_t innermost,
                           struct stack_depth depth)
{
    path_frame_list frames = {0};
    path_stack_choose(table, innermost, depth, &frames);
    vec_for_each (frame, &frames)
        if (*frame)
            write_frame(out, *frame);
        else
            buffer_add(out, "      ...\n");
    vec_deinit(&frames);
}

void path_stack_write_json(struct buffer *out, const struct path_table *table, uint32_t innermost,
                           struct stack_depth depth)
{
    const struct path_row *rows = table->rows.items;
    uint64_t room = depth.counted ? (uint64_t)depth.uncounted + depth.counted : UINT64_MAX;
    json_begin_array(out, "frames");
    for (uint32_t at = innermost; at && room; at = rows[at].parent, room--) {
        json_begin_object(out, NULL);
        path_frame_write_json(out, rows[at].frame);
        json_end_object(out);
    }
    json_end_array(out);
}
