/* ltrace's -c: one table, with a row for each name. */
#include "views/summary/summary_report.h"

#include "base/clock.h"
#include "base/intern.h"
#include "base/vec.h"
#include "views/live/ltrace_notation.h"

#include <inttypes.h>

struct line {
    const char *name; /* interned */
    uint64_t calls, time;
};

typedef VEC(struct line) line_list;

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct line *)left)->name, ((const struct line *)right)->name);
}

static int compare_times(const void *left, const void *right)
{
    int order = compare_u64(((const struct line *)right)->time, ((const struct line *)left)->time);
    return order ? order : compare_names(left, right);
}

static void merge_namesakes(line_list *lines)
{
    vec_sort(lines, compare_names);
    size_t kept = 0;
    vec_for_each (line, lines) {
        struct line *last = kept ? &lines->items[kept - 1] : NULL;
        if (last && last->name == line->name) {
            last->calls += line->calls;
            last->time += line->time;
        } else {
            lines->items[kept++] = *line;
        }
    }
    lines->count = kept;
}

void summary_write_ltrace(struct stream *out, const struct summary *summary, bool demangles)
{
    static const char rule[] = "------ ----------- ----------- --------- --------------------\n";
    line_list lines = {0};
    struct line total = {0};
    size_t count;
    struct summary_row *const *rows = summary_rows(summary, &count);
    for (size_t i = 0; i < count; i++) {
        CLEANUP(buffer_deinit) struct buffer name = {0};
        ltrace_name(&name, rows[i]->callee, demangles);
        if (rows[i]->calls)
            vec_push(&lines, (struct line){intern(buffer_text(&name)), rows[i]->calls,
                                           rows[i]->time.total});
        total.calls += rows[i]->calls;
        total.time += rows[i]->time.total;
    }
    merge_namesakes(&lines);
    vec_sort(&lines, compare_times);

    buffer_printf(&out->text, "%% time     seconds  usecs/call     calls      function\n%s", rule);
    vec_for_each (line, &lines) {
        buffer_printf(&out->text, "%6.2f %11.6f %11" PRIu64 " %9" PRIu64 " %s\n",
                      100 * (double)line->time / (double)max_u64(total.time, 1),
                      (double)line->time / NS_PER_SECOND, line->time / line->calls / NS_PER_US,
                      line->calls, line->name);
        stream_commit(out);
    }
    buffer_printf(&out->text, "%s100.00 %11.6f %21" PRIu64 " total\n", rule,
                  (double)total.time / NS_PER_SECOND, total.calls);
    vec_deinit(&lines);
}
