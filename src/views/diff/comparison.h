/*
 * --diff. Each of the two recordings is replayed to views that write nothing, and leave what they
 * found here. It is written once both are done.
 */
#pragma once

#include "views/diff/differences.h"
#include "views/path_output.h"

/* The weights of a report's tree. */
enum {
    CHANGE_AMOUNT = 0, /* plus the side */
    CHANGE_CALLS = SIDES,
};

/* One report of both runs, with the paths that have the same names merged. */
struct compared_report {
    struct path_report report; /* of the later side, but for its tree and strings */
    struct path_metric metric;
    bool has_calls;
    struct path_tree tree;
};

struct run_comparison {
    struct path_taker taker;
    enum side side; /* that is being replayed */
    const char *paths[SIDES];
    struct behaviour behaviours[SIDES];
    VEC(struct compared_report *) reports;
};

void comparison_init(struct run_comparison *comparison, const char *const paths[SIDES]);
void comparison_deinit(struct run_comparison *comparison);

static inline struct run_comparison *comparison_of(const struct session *session)
{
    return CONTAINER_OF(session->path_taker, struct run_comparison, taker);
}

/* `options` are those of the later side. */
void comparison_write(struct run_comparison *comparison, const struct options *options,
                      enum output_format format, struct stream *out);

/* Its parts. */
void differences_write(const struct run_comparison *comparison, const struct options *options,
                       enum output_format format, struct stream *out);
void changes_write(const struct run_comparison *comparison, const struct compared_report *compared,
                   const struct options *options, enum output_format format, struct stream *out);

/* For --diff alone; and what stand in for -c and --io. */
extern const struct view_type behaviour_view, compared_calls_view, compared_io_view;
