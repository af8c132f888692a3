#include "report/color.h"
#include "report/paths/path_parts.h"
#include "views/memory/allocation_stacks.h"
#include "views/memory/memory_report.h"

enum {
    DEFAULT_STACKS = 10,
};

struct writer {
    struct stream *out;
    const struct path_shape *shape;
    struct path_table table;
};

static struct amount_text bytes_text(uint64_t bytes)
{
    return amount_text(bytes, UNIT_BYTES);
}

static void write_count(struct buffer *out, uint64_t count, const char *noun)
{
    buffer_printf(out, "%s %s%s", amount_text(count, UNIT_COUNT).text, noun, count == 1 ? "" : "s");
}

static void end_bold_line(struct stream *out)
{
    color_set(&out->text, out->color, SGR_RESET);
    buffer_add_char(&out->text, '\n');
}

static void write_stack(const struct writer *writer, const struct path_row *stack,
                        enum allocation_metric metric)
{
    struct buffer *out = &writer->out->text;
    buffer_printf(out, "  %s", bytes_text(stack->self[metric]).text);
    if (metric == ALLOCATION_LIVE) {
        buffer_add(out, " in ");
        write_count(out, stack->self[ALLOCATION_LIVE_BLOCKS], "block");
    }
    buffer_printf(out, " (allocated %s in ", bytes_text(stack->self[ALLOCATION_BYTES]).text);
    write_count(out, stack->self[ALLOCATION_CALLS], "call");
    buffer_add(out, ")\n");
    path_stack_write_text(out, &writer->table, (uint32_t)(stack - writer->table.rows.items),
                          allocation_stack_depth(&writer->table, stack, writer->shape->depth));
    stream_commit(writer->out);
}

static void write_stacks(const struct writer *writer, enum allocation_metric metric)
{
    const struct path_shape *shape = writer->shape;
    path_stacks stacks = {0};
    vec_for_each (row, &writer->table.rows)
        if (row->self[metric])
            vec_push(&stacks, row);
    path_stacks_sort(&stacks, metric);
    uint64_t whole = writer->table.rows.items->total[metric], rest = whole;
    size_t shown = 0;
    for (; shown < min_u64(stacks.count, shape->top ? shape->top : DEFAULT_STACKS); shown++) {
        const struct path_row *stack = stacks.items[shown];
        if (percent_of(stack->self[metric], whole) < shape->threshold)
            break;
        write_stack(writer, stack, metric);
        rest -= stack->self[metric];
    }
    if (shown < stacks.count) {
        buffer_printf(&writer->out->text, "  and %s from ", bytes_text(rest).text);
        write_count(&writer->out->text, stacks.count - shown, "more stack");
        buffer_add(&writer->out->text, "; --top N shows them\n");
    }
    vec_deinit(&stacks);
}

static void write_allocations(const struct writer *writer, const struct memory_report *report)
{
    struct buffer *out = &writer->out->text;
    const uint64_t *totals = report->totals.metrics;
    buffer_printf(out, "Allocated while watching: %s in ",
                  bytes_text(totals[ALLOCATION_BYTES]).text);
    write_count(out, totals[ALLOCATION_CALLS], "call");
    if (report->totals.older_frees) {
        buffer_add(out, "; ");
        write_count(out, report->totals.older_frees, "older block");
        buffer_add(out, " freed");
    }
    buffer_add(out, "\n\n");

    color_set(out, writer->out->color, SGR_BOLD);
    buffer_printf(out, "At the peak: %s", bytes_text(totals[ALLOCATION_PEAK]).text);
    end_bold_line(writer->out);
    write_stacks(writer, ALLOCATION_PEAK);

    buffer_add_char(out, '\n');
    color_set(out, writer->out->color, SGR_BOLD);
    buffer_printf(out, "%s: %s in ",
                  report->all_ended ? "Leaked (never freed)" : "Live (not freed yet)",
                  bytes_text(totals[ALLOCATION_LIVE]).text);
    write_count(out, totals[ALLOCATION_LIVE_BLOCKS], "block");
    end_bold_line(writer->out);
    write_stacks(writer, ALLOCATION_LIVE);
}

void allocations_write_text(struct stream *out, const struct memory_report *report)
{
    struct writer writer = {out, &report->paths->shape};
    path_stacks_table(&writer.table, report->paths);
    allocation_stacks_merge(&writer.table, writer.shape->depth);
    write_allocations(&writer, report);
    path_table_deinit(&writer.table);
}
