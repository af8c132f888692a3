/* Weighted paths as a list of stacks, each innermost first, for reports that rank them. */
#pragma once

#include "report/paths/path_report.h"

typedef VEC(const struct path_row *) path_stacks;

/* The report's table with nothing hidden, and one function's lines kept apart. */
void path_stacks_table(struct path_table *table, const struct path_report *report);

/* By their own weight, largest first. */
void path_stacks_sort(path_stacks *stacks, unsigned metric);

/* Up to `depth` frames from the row `innermost` outwards. With 0, text has a few and JSON all. */
void path_stack_write_text(struct buffer *out, const struct path_table *table, uint32_t innermost,
                           unsigned depth);
void path_stack_write_json(struct buffer *out, const struct path_table *table, uint32_t innermost,
                           unsigned depth);
