/* A finished tree of processes: for people, as JSON, or as a timeline. */
#pragma once

#include "report/stream.h"
#include "views/processes/process_tree.h"

/* Lists at most about `most` processes, and sums up the others. */
void processes_write_text(struct stream *out, const struct process_tree *tree, size_t most);
void processes_write_json(struct stream *out, const struct process_tree *tree, uint64_t start_time);
void processes_write_timeline(struct stream *out, const struct process_tree *tree);

/* Those that were run under one name. */
struct program_sum {
    const char *name;
    size_t count;
    uint64_t cpu_time, chain_time, peak_rss;
};

typedef VEC(struct program_sum) program_sum_list;

/* In no order. The caller deinits it. */
program_sum_list process_tree_sum_programs(const struct process_tree *tree);

/* The last part of its first argument. */
const char *process_program_name(const struct process_node *process);

/*
 * Appends its command line, escaped, in about `width` columns. Options are the first words to be
 * left out, and names of source files the last.
 */
void process_add_command(struct buffer *out, const struct process_node *process, size_t width);
