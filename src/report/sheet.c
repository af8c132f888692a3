#include "report/sheet.h"

#include "report/color.h"
#include "report/escape.h"
#include "report/json.h"

#include <stdio.h>

void sheet_deinit(struct sheet *sheet)
{
    buffer_deinit(&sheet->titles);
    buffer_deinit(&sheet->cells);
    buffer_deinit(&sheet->label);
    buffer_deinit(&sheet->discarded);
}

static struct buffer *output_if(struct sheet *sheet, bool is_wanted)
{
    sheet->discarded.length = 0;
    return is_wanted ? &sheet->out->text : &sheet->discarded;
}

struct buffer *sheet_label(struct sheet *sheet)
{
    return &sheet->label;
}

struct buffer *sheet_fields(struct sheet *sheet)
{
    return output_if(sheet, sheet->is_json);
}

struct buffer *sheet_remark(struct sheet *sheet)
{
    return output_if(sheet, !sheet->is_json);
}

static void write_line(struct sheet *sheet, struct buffer *cells, const char *label, bool is_bold)
{
    struct buffer *out = &sheet->out->text;
    color_set(out, is_bold && sheet->out->color, SGR_BOLD);
    buffer_printf(out, "%*s%s %s", sheet->indent, "", buffer_text(cells), label);
    color_set(out, is_bold && sheet->out->color, SGR_RESET);
    buffer_add_char(out, '\n');
}

static void finish_text(struct sheet *sheet)
{
    if (sheet->is_json || !sheet->is_in_row)
        return;
    if (sheet->subject && !sheet->has_heading)
        write_line(sheet, &sheet->titles, sheet->subject, true);
    write_line(sheet, &sheet->cells, buffer_text(&sheet->label), sheet->is_bold);
    sheet->has_heading = true;
    sheet->is_in_row = false;
}

void sheet_begin_row(struct sheet *sheet)
{
    sheet->cells.length = sheet->label.length = 0;
    sheet->is_in_row = true;
    sheet->is_bold = false;
    if (sheet->is_in_parts) {
        json_begin_object(sheet_fields(sheet), NULL);
        buffer_add(&sheet->label, "  ");
    } else if (sheet->is_json) {
        json_begin_record(&sheet->out->text, sheet->record);
    }
}

void sheet_end_row(struct sheet *sheet)
{
    finish_text(sheet);
    if (sheet->is_in_parts) {
        json_end_object(sheet_fields(sheet));
    } else {
        json_end_record(sheet_fields(sheet));
        stream_commit(sheet->out);
    }
}

void sheet_begin_parts(struct sheet *sheet, const char *key)
{
    finish_text(sheet);
    json_begin_array(sheet_fields(sheet), key);
    sheet->is_in_parts = true;
}

void sheet_end_parts(struct sheet *sheet)
{
    json_end_array(sheet_fields(sheet));
    sheet->is_in_parts = false;
}

static void add_cell(struct sheet *sheet, struct column column, const char *text)
{
    int width = column.width ? column.width : sheet->width;
    if (!column.title)
        return;
    buffer_printf(&sheet->cells, "%*s ", width, text);
    if (!sheet->has_heading)
        buffer_printf(&sheet->titles, "%*s ", width, column.title);
}

void sheet_known_amount(struct sheet *sheet, struct column column, bool is_known, uint64_t amount)
{
    bool is_shown = is_known && (amount || !sheet->hides_zeros);
    if (!sheet->is_json)
        add_cell(sheet, column, is_shown ? amount_text(amount, column.unit).text : "-");
    else if (column.key && is_known)
        json_unsigned(&sheet->out->text, column.key, amount);
}

void sheet_amount(struct sheet *sheet, struct column column, uint64_t amount)
{
    sheet_known_amount(sheet, column, true, amount);
}

void sheet_percent(struct sheet *sheet, struct column column, bool is_known, double percent)
{
    char text[32];
    snprintf(text, sizeof text, "%.1f%%", percent);
    if (!sheet->is_json)
        add_cell(sheet, column, is_known ? text : "-");
    else if (column.key && is_known)
        json_double(&sheet->out->text, column.key, percent);
}

void sheet_name(struct sheet *sheet, const char *key, const char *name)
{
    if (!sheet->is_json)
        escape_text(&sheet->label, name);
    else if (key)
        json_string(&sheet->out->text, key, name);
}

void sheet_leave_out(struct sheet *sheet, size_t rows)
{
    if (rows)
        buffer_printf(sheet_remark(sheet), "and %zu more; --top N shows them\n", rows);
}
