#include "report/sheet.h"

#include "base/clock.h"
#include "report/color.h"
#include "report/escape.h"
#include "report/json.h"

enum {
    WIDEST_COLUMN = 48 /* a longer cell sticks out, rather than widen every row */
};

void sheet_deinit(struct sheet *sheet)
{
    vec_deinit(&sheet->widths);
    buffer_deinit(&sheet->titles);
    buffer_deinit(&sheet->cells);
    buffer_deinit(&sheet->label);
    buffer_deinit(&sheet->scratch);
}

static struct buffer *empty_scratch(struct sheet *sheet)
{
    sheet->scratch.length = 0;
    return &sheet->scratch;
}

static struct buffer *output_if(struct sheet *sheet, bool is_wanted)
{
    return is_wanted && !sheet->is_measuring ? &sheet->out->text : empty_scratch(sheet);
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
    return output_if(sheet, sheet_is_text(sheet));
}

static void write_line(struct sheet *sheet, struct buffer *cells, const char *label, bool is_bold)
{
    struct buffer *out = &sheet->out->text;
    /* Words that end a line are not padded. A blank number is, as strace has it. */
    bool ends_in_words = sheet->cell_count && sheet->widths.items[sheet->cell_count - 1] < 0;
    while (!*label && ends_in_words && cells->length && cells->data[cells->length - 1] == ' ')
        cells->length--;
    is_bold &= sheet->out->color && !sheet->is_plain;
    color_set(out, is_bold, SGR_BOLD);
    buffer_printf(out, "%*s%s%s%s", sheet->indent, "", buffer_text(cells), *label ? "  " : "",
                  label);
    color_set(out, is_bold, SGR_RESET);
    buffer_add_char(out, '\n');
}

static void finish_text(struct sheet *sheet)
{
    if (!sheet_is_text(sheet) || sheet->is_measuring || !sheet->is_in_row)
        return;
    if (sheet->subject && !sheet->has_heading) {
        write_line(sheet, &sheet->titles, sheet->subject, true);
        if (sheet->is_ruled)
            sheet_rule(sheet);
    }
    write_line(sheet, &sheet->cells, buffer_text(&sheet->label), sheet->is_bold);
    sheet->has_heading = true;
    sheet->is_in_row = false;
}

void sheet_begin_row(struct sheet *sheet)
{
    sheet->cell_count = sheet->titles.length = sheet->cells.length = sheet->label.length = 0;
    sheet->is_in_row = true;
    sheet->is_bold = false;
    if (sheet->is_in_parts) {
        json_begin_object(sheet_fields(sheet), NULL);
        buffer_add(&sheet->label, "  ");
    } else if (sheet->is_json) {
        json_begin_record(sheet_fields(sheet), sheet->record);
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

/* The cell's text is in `scratch`. */
static void add_cell(struct sheet *sheet, struct column column)
{
    int asked = column.width ? column.width : sheet->width;
    int *width = vec_slot(&sheet->widths, sheet->cell_count);
    uint64_t needed = sheet->is_measuring ? min_u64(sheet->scratch.length, WIDEST_COLUMN) : 0;
    needed = max_u64(needed, max_u64((uint64_t)abs(asked), (uint64_t)abs(*width)));
    *width = asked < 0 ? -(int)needed : (int)needed;
    const char *gap = sheet->cell_count++ ? " " : "";
    buffer_printf(&sheet->cells, "%s%*s", gap, *width, buffer_text(&sheet->scratch));
    if (!sheet->has_heading)
        buffer_printf(&sheet->titles, "%s%*s", gap, *width, column.title);
}

static void write_amount(struct buffer *out, struct column column, uint64_t amount)
{
    switch (column.notation) {
    case NOTATION_READABLE:
        buffer_add(out, amount_text(amount, column.unit).text);
        break;
    case NOTATION_SECONDS:
        buffer_printf(out, "%.6f", (double)amount / NS_PER_SECOND);
        break;
    case NOTATION_MICROSECONDS:
        buffer_printf(out, "%.3f", (double)amount / NS_PER_US);
        break;
    case NOTATION_WHOLE_MICROSECONDS:
        buffer_add_unsigned(out, amount / NS_PER_US);
        break;
    default:
        if (amount || column.notation != NOTATION_PLAIN_OR_BLANK)
            buffer_add_unsigned(out, amount);
    }
}

void sheet_known_amount(struct sheet *sheet, struct column column, bool is_known, uint64_t amount)
{
    if (sheet_is_text(sheet) && column.title) {
        if (is_known && (amount || !sheet->hides_zeros))
            write_amount(empty_scratch(sheet), column, amount);
        else
            buffer_add_char(empty_scratch(sheet), '-');
        add_cell(sheet, column);
    } else if (sheet->take_amount && column.key && is_known) {
        sheet->take_amount(sheet, column.key, amount);
    } else if (sheet->is_json && column.key && is_known) {
        json_unsigned(sheet_fields(sheet), column.key, amount);
    }
}

void sheet_amount(struct sheet *sheet, struct column column, uint64_t amount)
{
    sheet_known_amount(sheet, column, true, amount);
}

void sheet_percent(struct sheet *sheet, struct column column, bool is_known, double percent)
{
    if (sheet_is_text(sheet) && column.title) {
        if (is_known)
            buffer_printf(empty_scratch(sheet), "%.*f%s",
                          column.notation == NOTATION_HUNDREDTHS ? 2 : 1, percent,
                          column.notation == NOTATION_READABLE ? "%" : "");
        else
            buffer_add_char(empty_scratch(sheet), '-');
        add_cell(sheet, column);
    } else if (sheet->is_json && column.key && is_known) {
        json_double(sheet_fields(sheet), column.key, percent);
    }
}

void sheet_words(struct sheet *sheet, struct column column, const char *words)
{
    if (sheet_is_text(sheet) && column.title) {
        escape_text(empty_scratch(sheet), words);
        add_cell(sheet, column);
    } else if (sheet->is_json && column.key) {
        json_string(sheet_fields(sheet), column.key, words);
    }
}

void sheet_name(struct sheet *sheet, const char *key, const char *name)
{
    if (sheet_is_text(sheet))
        escape_text(&sheet->label, name);
    else if (key)
        json_string(sheet_fields(sheet), key, name);
}

void sheet_rule(struct sheet *sheet)
{
    struct buffer *out = sheet_remark(sheet);
    vec_for_each (width, &sheet->widths) {
        buffer_add_repeated(out, '-', (size_t)abs(*width));
        buffer_add_char(out, width == &vec_last(&sheet->widths) ? '\n' : ' ');
    }
}

void sheet_leave_out(struct sheet *sheet, size_t rows)
{
    if (rows)
        buffer_printf(sheet_remark(sheet), "and %zu more; --top N shows them\n", rows);
}
