/* The regions of each process. */
#include "report/color.h"
#include "report/escape.h"
#include "report/json.h"
#include "views/memory/memory_report.h"

enum {
    WIDTH = 10,
    PARTS_COLUMN = 4 * (WIDTH + 1) + 3,
};

void memory_add_usage(struct sheet *sheet, const struct memory_usage *usage)
{
    sheet_amount(sheet, (struct column){"size_bytes", "size", UNIT_BYTES}, usage->size);
    sheet_amount(sheet, (struct column){"rss_bytes", "RSS", UNIT_BYTES}, usage->rss);
    sheet_amount(sheet, (struct column){"pss_bytes", "PSS", UNIT_BYTES}, usage->pss);
    sheet_amount(sheet, (struct column){"swap_bytes", "swap", UNIT_BYTES}, usage->swap);
}

static void begin_sum(struct sheet *sheet, const struct memory_report *report,
                      const struct process_regions *process, const struct memory_usage *usage)
{
    sheet_begin_row(sheet);
    sheet->is_bold = true;
    json_unsigned(sheet_fields(sheet), "ts_ns", report->paths->elapsed);
    json_signed(sheet_fields(sheet), "pid", process->pid);
    memory_add_usage(sheet, usage);
}

static void write_region(struct sheet *sheet, const struct region *region)
{
    sheet_begin_row(sheet);
    if (region->tid) {
        json_signed(sheet_fields(sheet), "tid", region->tid);
        buffer_printf(sheet_label(sheet), "thread %d (", region->tid);
    }
    sheet_name(sheet, "name", region->name);
    buffer_add(sheet_label(sheet), region->tid ? ")" : "");
    memory_add_usage(sheet, &region->usage);
    sheet_end_row(sheet);
}

static void write_kind(struct sheet *sheet, const struct memory_report *report,
                       const struct process_regions *process, enum region_kind kind)
{
    uint64_t count = 0, top = report->paths->shape.top ? report->paths->shape.top : UINT64_MAX;
    begin_sum(sheet, report, process, &process->kinds[kind]);
    sheet_name(sheet, "region", region_kind_name(kind));
    sheet_begin_parts(sheet, "parts");
    vec_for_each (region, &process->regions)
        if (region->kind == kind && count++ < top)
            write_region(sheet, region);
    sheet_end_parts(sheet);
    sheet_end_row(sheet);
    if (count > top)
        buffer_printf(sheet_remark(sheet), "%*sand %s more\n", PARTS_COLUMN, "",
                      amount_text(count - top, UNIT_COUNT).text);
}

/* xtrace's own usage is a member of the total's record, but a row of its own in text. */
static void write_total(struct sheet *sheet, const struct memory_report *report,
                        const struct process_regions *process)
{
    sheet->record = "memory_total";
    begin_sum(sheet, report, process, &process->total);
    sheet_name(sheet, NULL, "total");
    json_string(sheet_fields(sheet), "comm", process->comm);
    json_bool(sheet_fields(sheet), "exited", process->has_ended);
    sheet_amount(sheet, (struct column){"unattributed_bytes"}, process->unattributed);
    if (sheet->is_json) {
        json_begin_object(sheet_fields(sheet), "xtrace");
        memory_add_usage(sheet, &process->tracer);
        json_end_object(sheet_fields(sheet));
    } else if (process->tracer.size) {
        sheet_end_row(sheet);
        sheet_begin_row(sheet);
        memory_add_usage(sheet, &process->tracer);
        sheet_name(sheet, NULL, "xtrace's own, not in the total");
    }
    sheet_end_row(sheet);
}

static void write_process(struct sheet *sheet, const struct memory_report *report,
                          const struct process_regions *process)
{
    struct buffer *title = sheet_remark(sheet);
    color_set(title, sheet->out->color, SGR_BOLD);
    buffer_printf(title, "Process %d (", process->pid);
    escape_text(title, process->comm);
    buffer_add(title, process->has_ended ? "), at its exit" : ")");
    color_set(title, sheet->out->color, SGR_RESET);
    buffer_add_char(title, '\n');
    for (enum region_kind kind = 0; kind < REGION_KIND_COUNT; kind++)
        write_kind(sheet, report, process, kind);
    write_total(sheet, report, process);
    if (process->unattributed)
        buffer_printf(sheet_remark(sheet),
                      "%s of heap and mappings is unattributed: it was there before this "
                      "process was traced.\n",
                      amount_text(process->unattributed, UNIT_BYTES).text);
    buffer_add_char(sheet_remark(sheet), '\n');
}

void regions_write(struct stream *out, bool is_json, const struct memory_report *report)
{
    for (size_t i = 0; i < report->process_count; i++) {
        AUTO_SHEET sheet = {out,
                            is_json,
                            .record = "memory",
                            .subject = "region",
                            .width = WIDTH,
                            .hides_zeros = true};
        write_process(&sheet, report, &report->processes[i]);
    }
}
