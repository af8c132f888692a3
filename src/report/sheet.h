/*
 * A table of a report, which a view describes once, row by row, and which comes out as aligned text
 * or as a JSON record for each row. The columns of the first row make the heading.
 *
 *     AUTO_SHEET sheet = {out, is_json, .record = "reason", .width = 9, .subject = "reason"};
 *     sheet_begin_row(&sheet);
 *     sheet_amount(&sheet, (struct column){"time_ns", "time", UNIT_NANOSECONDS}, time);
 *     sheet_name(&sheet, "reason", name);
 *     sheet_end_row(&sheet);
 */
#pragma once

#include "report/amount.h"
#include "report/stream.h"

struct column {
    const char *key;   /* in JSON; NULL if only text has it */
    const char *title; /* in text; NULL if only JSON has it */
    enum metric_unit unit;
    int width; /* in place of the sheet's */
};

struct sheet {
    struct stream *out;
    bool is_json;
    const char *record; /* the type of its JSON records */
    const char
        *subject; /* the title of the last column, which names each row; NULL for no heading */
    int width, indent;
    bool hides_zeros; /* text has a dash for them */
    bool is_bold;     /* the row in hand; each begins plain */

    bool has_heading, is_in_row, is_in_parts;
    struct buffer titles, cells, label, discarded;
};

#define AUTO_SHEET CLEANUP(sheet_deinit) struct sheet
void sheet_deinit(struct sheet *sheet);

void sheet_begin_row(struct sheet *sheet);
void sheet_end_row(struct sheet *sheet);

/* Rows between these are parts of the row in hand: the next lines of text, or a list in its record.
 */
void sheet_begin_parts(struct sheet *sheet, const char *key);
void sheet_end_parts(struct sheet *sheet);

void sheet_amount(struct sheet *sheet, struct column column, uint64_t amount);
/* What is not known is a dash in text, and is left out of JSON. */
void sheet_known_amount(struct sheet *sheet, struct column column, bool is_known, uint64_t amount);
void sheet_percent(struct sheet *sheet, struct column column, bool is_known, double percent);
/* Adds text from the target to the last column, and to JSON unless `key` is NULL. */
void sheet_name(struct sheet *sheet, const char *key, const char *name);

/* For what only one form has. What is written to the other's buffer is dropped. */
struct buffer *sheet_label(struct sheet *sheet);  /* the last column */
struct buffer *sheet_fields(struct sheet *sheet); /* the record, for report/json.h */
struct buffer *sheet_remark(struct sheet *sheet); /* text between rows */

/* A remark on how many rows were left out, if any. */
void sheet_leave_out(struct sheet *sheet, size_t rows);
