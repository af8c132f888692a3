/* A figure that is read again and again: its rate between readings, and its recent past. */
#pragma once

#include "report/paths/path_table.h"

enum figure_kind {
    FIGURE_AMOUNT,  /* shown as it is read */
    FIGURE_TOTAL,   /* a running total, shown as it is */
    FIGURE_RATE,    /* a running total, shown as its growth in a second */
    FIGURE_SHARE,   /* a running total of time, shown as a percentage of the time that passed */
    FIGURE_MEAN,    /* an amount, shown divided by the meter's count */
    FIGURE_PERCENT, /* in parts of FIGURE_WHOLE */
};

enum {
    FIGURE_WHOLE = 100000,
    TREND_LENGTH = 32,
};

#define NO_FIGURE UINT64_MAX

struct figure {
    const char *title; /* NULL ends a list */
    enum figure_kind kind;
    enum metric_unit unit;
    /* Keys in a view's description of a row (report/sheet.h). See page_sheet. */
    const char *sum_of[2];
    const char *count_of[2]; /* for a FIGURE_MEAN */
};

static inline bool figure_is_running_total(const struct figure *figure)
{
    return figure->kind == FIGURE_TOTAL || figure->kind == FIGURE_RATE ||
           figure->kind == FIGURE_SHARE;
}

static inline bool figure_is_percentage(const struct figure *figure)
{
    return figure->kind == FIGURE_SHARE || figure->kind == FIGURE_PERCENT;
}

struct meter {
    uint64_t reading; /* for the owner to set; NO_FIGURE if it is not known */
    uint64_t count;   /* of what a FIGURE_MEAN is taken over; each update empties it */
    uint64_t previous;
    uint64_t shown;
};

struct trend {
    float values[TREND_LENGTH]; /* the newest first */
    unsigned count;
};

/* Adds the amount, if the figure is made of that key. */
void meter_take(struct meter *meter, const struct figure *figure, const char *key, uint64_t amount);

/* `elapsed` is the time since the previous reading, or 0 if there is none to compare with. */
void meter_update(struct meter *meter, const struct figure *figure, uint64_t elapsed);

/* Does nothing for NO_FIGURE. */
void trend_add(struct trend *trend, uint64_t value);

/* `part` of `whole`, for a FIGURE_PERCENT. */
uint64_t figure_fraction(uint64_t part, uint64_t whole);

struct figure_text {
    char text[40];
};
struct figure_text figure_text(const struct figure *figure, uint64_t shown);
/* The columns that its text can take. */
int figure_width(const struct figure *figure);
