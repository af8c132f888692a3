/* funccount's table, with the largest count last. */
#include "views/summary/summary_report.h"

#include "base/clock.h"
#include "base/vec.h"
#include "model/machine.h"

#include <inttypes.h>
#include <time.h>

static int compare_calls(const void *left, const void *right)
{
    const struct summary_row *a = left, *b = right;
    int order = compare_u64(a->calls, b->calls);
    return order ? order : strcmp(a->callee->name, b->callee->name);
}

/* As date(1) prints it. */
static void add_date(struct buffer *out, uint64_t time)
{
    time_t seconds = (time_t)(epoch_time(time) / NS_PER_SECOND);
    struct tm local;
    char text[64];
    if (localtime_r(&seconds, &local) && strftime(text, sizeof text, "%a %b %e %T %Z %Y\n", &local))
        buffer_add(out, text);
}

void summary_write_funccount(struct stream *out, const struct summary *summary, uint64_t top,
                             uint64_t time)
{
    size_t count;
    struct summary_row *const *rows = summary_rows(summary, &count);
    VEC(struct summary_row) called = {0};
    for (size_t i = 0; i < count; i++)
        if (rows[i]->calls)
            vec_push(&called, *rows[i]);
    vec_sort(&called, compare_calls);

    buffer_add_char(&out->text, '\n');
    if (time)
        add_date(&out->text, time);
    buffer_printf(&out->text, "%-30s %8s\n", "FUNC", "COUNT");
    for (size_t i = top ? excess(called.count, top) : 0; i < called.count; i++) {
        const struct summary_row *row = &called.items[i];
        buffer_printf(&out->text, "%-30s %8" PRIu64 "\n", row->callee->name, row->calls);
        stream_commit(out);
    }
    vec_deinit(&called);
}
