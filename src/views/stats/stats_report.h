/* Writes the counters of one period. */
#pragma once

#include "report/sheet.h"
#include "views/stats/stats.h"

/* A line for each counter, with its total and its rate. */
void stats_write_totals(struct stream *out, const struct usage *totals, uint64_t elapsed);

/* Adds each counter to the row in hand: in text as a rate, and otherwise as it is. */
void stats_add_counters(struct sheet *sheet, const struct usage *totals, uint64_t elapsed);
