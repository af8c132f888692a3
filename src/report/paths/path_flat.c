/* Weighted paths as a list of functions, each with its own weight and that of its callees too. */
#include "base/map.h"
#include "report/color.h"
#include "report/paths/path_parts.h"
#include "report/sheet.h"

struct function_sum {
    const struct path_frame *frame;
    uint64_t self, total;
    unsigned calls_open; /* on the path in hand, so that recursion counts once */
};

typedef VEC(struct function_sum *) sum_list;

static struct function_sum *sum_for(struct map *index, sum_list *sums,
                                    const struct path_frame *frame)
{
    uint64_t key = hash_bytes((const void *[]){frame->name, frame->object}, 2 * sizeof(void *));
    struct function_sum *sum = map_get(index, key);
    if (!sum) {
        map_put(index, key, sum = NEW(struct function_sum));
        sum->frame = frame;
        vec_push(sums, sum);
    }
    return sum;
}

/* A frame such as "[sleep]" says what its caller was doing, and is no function. */
static bool describes_caller(const struct path_row *row)
{
    return row->frame->kind == FRAME_WAIT && row->depth > 1;
}

static void sum_functions(const struct path_table *table, unsigned weight, struct map *index,
                          sum_list *sums)
{
    sum_list path = {0};
    for (const struct path_row *row = table->rows.items + 1; row <= &vec_last(&table->rows);
         row++) {
        while (path.count && path.count >= row->depth)
            path.items[--path.count]->calls_open--;
        struct function_sum *sum = path.count && describes_caller(row)
                                       ? vec_last(&path)
                                       : sum_for(index, sums, row->frame);
        sum->self += row->self[weight];
        if (!sum->calls_open++)
            sum->total += row->total[weight];
        vec_push(&path, sum);
    }
    vec_deinit(&path);
}

static int compare_sums(const void *left, const void *right)
{
    const struct function_sum *a = *(struct function_sum *const *)left;
    const struct function_sum *b = *(struct function_sum *const *)right;
    int order =
        a->self != b->self ? compare_u64(b->self, a->self) : compare_u64(b->total, a->total);
    return order ? order : strcmp(a->frame->name, b->frame->name);
}

static void write_sum(struct sheet *sheet, const struct function_sum *sum, uint64_t whole,
                      enum metric_unit unit)
{
    const struct column share = {.title = "%", .width = 7};
    sheet_begin_row(sheet);
    sheet_percent(sheet, share, true, percent_of(sum->self, whole));
    sheet_amount(sheet, (struct column){NULL, "self", unit}, sum->self);
    sheet_percent(sheet, share, true, percent_of(sum->total, whole));
    sheet_amount(sheet, (struct column){NULL, "total", unit}, sum->total);
    sheet_name(sheet, NULL, sum->frame->name);
    const char *origin = path_frame_origin(sum->frame);
    if (origin) {
        color_set(sheet_label(sheet), sheet->out->color, SGR_DIM);
        buffer_add(sheet_label(sheet), " [");
        sheet_name(sheet, NULL, origin);
        buffer_add_char(sheet_label(sheet), ']');
        color_set(sheet_label(sheet), sheet->out->color, SGR_RESET);
    }
    sheet_end_row(sheet);
}

bool path_write_flat(struct stream *out, const struct path_report *report)
{
    AUTO_PATH_TABLE table;
    path_report_table(&table, report, (struct path_table_config){.shape = &(struct path_shape){0}});
    uint64_t whole = table.rows.items[0].total[report->weight];
    enum metric_unit unit = report->metrics[report->weight].unit;
    struct map index = {0};
    sum_list sums = {0};
    sum_functions(&table, report->weight, &index, &sums);
    vec_sort(&sums, compare_sums);

    color_set(&out->text, out->color, SGR_BOLD);
    buffer_printf(&out->text, "%s: %s in all", report->title, amount_text(whole, unit).text);
    color_set(&out->text, out->color, SGR_RESET);
    buffer_add_char(&out->text, '\n');
    AUTO_SHEET sheet = {out, .subject = "function", .width = 12};
    for (size_t at = 0; at < min_u64(sums.count, report->shape.top) && sums.items[at]->self; at++)
        write_sum(&sheet, sums.items[at], whole, unit);
    map_deinit_and_free(&index);
    vec_deinit(&sums);
    return !table.has_merged;
}
