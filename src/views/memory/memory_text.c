#include "report/color.h"
#include "report/escape.h"
#include "report/paths/path_parts.h"
#include "views/memory/allocation_stacks.h"
#include "views/memory/memory_report.h"

enum {
    DEFAULT_STACKS = 10,
    DEFAULT_DEPTH = 7,
};

struct writer {
    struct stream *out;
    const struct path_shape *shape;
    struct path_table table;
    unsigned depth;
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

static void write_usage(struct buffer *out, const struct memory_usage *usage)
{
    const uint64_t figures[] = {usage->size, usage->rss, usage->pss, usage->swap};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        buffer_printf(out, "%10s ", figures[i] ? bytes_text(figures[i]).text : "-");
    buffer_add_char(out, ' ');
}

static void write_region(struct buffer *out, const struct region *region)
{
    write_usage(out, &region->usage);
    buffer_add(out, "  ");
    if (region->tid)
        buffer_printf(out, "thread %d (", region->tid);
    escape_text(out, region->name);
    buffer_add(out, region->tid ? ")\n" : "\n");
}

static void write_sum(struct stream *out, const struct memory_usage *usage, const char *name)
{
    color_set(&out->text, out->color, SGR_BOLD);
    write_usage(&out->text, usage);
    buffer_add(&out->text, name);
    end_bold_line(out);
}

static void write_kind(const struct writer *writer, const struct process_regions *process,
                       enum region_kind kind)
{
    struct buffer *out = &writer->out->text;
    uint64_t count = 0, top = writer->shape->top ? writer->shape->top : UINT64_MAX;
    write_sum(writer->out, &process->kinds[kind], region_kind_name(kind));
    vec_for_each (region, &process->regions)
        if (region->kind == kind && count++ < top)
            write_region(out, region);
    if (count > top)
        buffer_printf(out, "%47sand %s more\n", "", amount_text(count - top, UNIT_COUNT).text);
    stream_commit(writer->out);
}

static void write_process(const struct writer *writer, const struct process_regions *process)
{
    struct buffer *out = &writer->out->text;
    color_set(out, writer->out->color, SGR_BOLD);
    buffer_printf(out, "Process %d (", process->pid);
    escape_text(out, process->comm);
    buffer_printf(out, ")%s\n%10s %10s %10s %10s  region",
                  process->has_ended ? ", at its exit" : "", "size", "RSS", "PSS", "swap");
    end_bold_line(writer->out);
    for (enum region_kind kind = 0; kind < REGION_KIND_COUNT; kind++)
        write_kind(writer, process, kind);
    write_sum(writer->out, &process->total, "total");
    if (process->tracer.size) {
        write_usage(out, &process->tracer);
        buffer_add(out, "xtrace's own, not in the total\n");
    }
    if (process->unattributed)
        buffer_printf(out,
                      "%s of heap and mappings is unattributed: it was there before this "
                      "process was traced.\n",
                      bytes_text(process->unattributed).text);
    buffer_add_char(out, '\n');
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
                          allocation_stack_depth(&writer->table, stack, writer->depth));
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

void memory_write_text(struct stream *out, const struct memory_report *report)
{
    struct writer writer = {out, &report->paths->shape};
    path_stacks_table(&writer.table, report->paths);
    writer.depth = writer.shape->depth ? writer.shape->depth : DEFAULT_DEPTH;
    allocation_stacks_merge(&writer.table, writer.depth);
    for (size_t i = 0; i < report->process_count; i++)
        write_process(&writer, &report->processes[i]);
    write_allocations(&writer, report);
    path_table_deinit(&writer.table);
}
