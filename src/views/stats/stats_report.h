/* Writes the counters of one period. */
#pragma once

#include "report/stream.h"
#include "views/stats/stats.h"

/* A line for each counter, with its total and its rate. */
void stats_write_text(struct stream *stream, const struct usage *totals, uint64_t elapsed);

/* For --interval: one line of rates, after `prefix`. The heading leaves room for that. */
void stats_write_heading(struct stream *stream, size_t prefix_length);
void stats_write_line(struct stream *stream, const char *prefix, const struct usage *totals,
                      uint64_t elapsed);

void stats_write_json(struct stream *stream, const struct usage *totals, uint64_t elapsed,
                      uint64_t timestamp);
