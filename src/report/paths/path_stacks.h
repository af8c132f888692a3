/* Weighted paths as a list of stacks, each innermost first, for reports that rank them. */
#pragma once

#include "report/paths/path_report.h"

typedef VEC(const struct path_row *) path_stacks;

/* The report's table with nothing hidden, and one function's lines kept apart. */
void path_stacks_table(struct path_table *table, const struct path_report *report);

/* By their own weight, largest first. */
void path_stacks_sort(path_stacks *stacks, unsigned metric);

struct stack_depth {
    unsigned uncounted; /* innermost frames that are shown besides, such as an allocator's */
    unsigned counted;   /* 0 for the default */
};

typedef VEC(const struct path_frame *) path_frame_list;

/*
 * Replaces `frames` with those that text shows, from the row `innermost` outwards. By default they
 * are a few, and a runtime's give way to those of the program's language: NULL marks that gap.
 * What --by adds is shown however deep the stack is.
 */
void path_stack_choose(const struct path_table *table, uint32_t innermost, struct stack_depth depth,
                       path_frame_list *frames);
void path_stack_write_text(struct buffer *out, const struct path_table *table, uint32_t innermost,
                           struct stack_depth depth);
/* By default it has every frame. */
void path_stack_write_json(struct buffer *out, const struct path_table *table, uint32_t innermost,
                           struct stack_depth depth);
