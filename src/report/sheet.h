/*
 * A table of a report. A view describes it once, row by row, and it comes out as aligned text, as a
 * JSON record for each row, or as figures on the screen. The first row's columns make the heading.
 *
 *     AUTO_SHEET sheet = {out, is_json, .record = "reason", .width = 9, .subject = "reason"};
 *     sheet_begin_row(&sheet);
 *     sheet_amount(&sheet, (struct column){"time_ns", "time", UNIT_NANOSECONDS}, time);
 *     sheet_name(&sheet, "reason", name);
 *     sheet_end_row(&sheet);
 */
#pragma once

#include "base/vec.h"
#include "report/amount.h"
#include "report/stream.h"

/* How text writes a number. Scripts read all but the first. */
enum notation {
    NOTATION_READABLE,       /* "1,024", "1.25 ms", "12.5%" */
    NOTATION_PLAIN,          /* "1024", "12.5" */
    NOTATION_PLAIN_OR_BLANK, /* nothing for 0 */
    NOTATION_HUNDREDTHS,     /* of a percentage: "12.50" */
    NOTATION_SECONDS,
    NOTATION_MICROSECONDS,
    NOTATION_WHOLE_MICROSECONDS,
};

struct column {
    const char *key;   /* in JSON and for the screen; NULL if only text has it */
    const char *title; /* in text; NULL if text lacks it */
    enum metric_unit unit;
    int width; /* in place of the sheet's; negative to align on the left */
    enum notation notation;
};

struct sheet {
    struct stream *out;
    bool is_json;
    const char *record; /* the type of its JSON records */
    /* The title of the label, which ends each row and names it. With NULL there is no heading. */
    const char *subject;
    int width, indent;
    bool hides_zeros; /* text has a dash for them */
    bool is_plain;    /* nothing is bold, even in colour */
    bool is_ruled;    /* a rule lies under the heading */
    /* While this is set, rows are not written, and only widen the columns that they overflow. */
    bool is_measuring;
    /* The screen sets this and no `out`. It is given each known amount that has a key. */
    void (*take_amount)(struct sheet *self, const char *key, uint64_t amount);

    bool is_bold; /* the row in hand; each begins plain */

    bool has_heading, is_in_row, is_in_parts;
    size_t cell_count;
    VEC(int) widths;
    struct buffer titles, cells, label, scratch;
};

#define AUTO_SHEET CLEANUP(sheet_deinit) struct sheet
void sheet_deinit(struct sheet *sheet);

static inline bool sheet_is_text(const struct sheet *sheet)
{
    return !sheet->is_json && !sheet->take_amount;
}

void sheet_begin_row(struct sheet *sheet);
void sheet_end_row(struct sheet *sheet);

/* Rows between these are parts of the row in hand: the next lines of text, or a list in JSON. */
void sheet_begin_parts(struct sheet *sheet, const char *key);
void sheet_end_parts(struct sheet *sheet);

void sheet_amount(struct sheet *sheet, struct column column, uint64_t amount);
/* What is not known is a dash in text, and is left out of JSON. */
void sheet_known_amount(struct sheet *sheet, struct column column, bool is_known, uint64_t amount);
void sheet_percent(struct sheet *sheet, struct column column, bool is_known, double percent);

/* These two take text from the target: as a cell, and as more of the label. `key` may be NULL. */
void sheet_words(struct sheet *sheet, struct column column, const char *words);
void sheet_name(struct sheet *sheet, const char *key, const char *name);

/* For what only one form has. What is written for another form is dropped. */
struct buffer *sheet_label(struct sheet *sheet);
struct buffer *sheet_fields(struct sheet *sheet); /* the record, for report/json.h */
struct buffer *sheet_remark(struct sheet *sheet); /* text between rows */

/* A line of dashes under each column. */
void sheet_rule(struct sheet *sheet);
/* A remark on how many rows were left out, if any. */
void sheet_leave_out(struct sheet *sheet, size_t rows);
