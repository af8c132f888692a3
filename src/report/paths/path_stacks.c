#include "report/paths/path_stacks.h"

#include "report/escape.h"
#include "report/json.h"
#include "report/paths/path_parts.h"

enum {
    DEFAULT_FRAMES = 8,
    FRAMES_BEFORE_GAP = 2,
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

/* The row of the innermost frame in the program's own language, if it would be cut off; else 0. */
static uint32_t buried_language_frame(const struct path_row *rows, uint32_t innermost)
{
    unsigned above = 0;
    uint32_t at = innermost;
    for (; at && !rows[at].frame->language; at = rows[at].parent)
        above++;
    return above >= DEFAULT_FRAMES - FRAMES_BEFORE_GAP ? at : 0;
}

void path_stack_write_text(struct buffer *out, const struct path_table *table, uint32_t innermost,
                           unsigned depth)
{
    const struct path_row *rows = table->rows.items;
    unsigned room = depth ? depth : DEFAULT_FRAMES;
    uint32_t buried = depth ? 0 : buried_language_frame(rows, innermost);
    if (buried) {
        for (; room > DEFAULT_FRAMES - FRAMES_BEFORE_GAP;
             room--, innermost = rows[innermost].parent)
            write_frame(out, rows[innermost].frame);
        buffer_add(out, "      ...\n");
        innermost = buried;
    }
    /* What --by adds is outermost, and is shown however deep the stack is. */
    for (uint32_t at = innermost; at; at = rows[at].parent, room -= room > 0)
        if (room || rows[at].frame->kind == FRAME_GROUP)
            write_frame(out, rows[at].frame);
}

void path_stack_write_json(struct buffer *out, const struct path_table *table, uint32_t innermost,
                           unsigned depth)
{
    const struct path_row *rows = table->rows.items;
    unsigned room = depth ? depth : UINT32_MAX;
    json_begin_array(out, "frames");
    for (uint32_t at = innermost; at && room; at = rows[at].parent, room--) {
        json_begin_object(out, NULL);
        path_frame_write_json(out, rows[at].frame);
        json_end_object(out);
    }
    json_end_array(out);
}
