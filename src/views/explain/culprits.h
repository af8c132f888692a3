/*
 * The few call paths that most of some time went to, each cut down to what a person acts on: the
 * program's own innermost functions, the place where they call out, and what they call.
 */
#pragma once

#include "report/paths/path_tree.h"

enum {
    MOST_CULPRITS = 3,
    CULPRIT_FRAMES = 8,
};

struct culprit {
    uint64_t time;
    /*
     * Outermost first; none, for time that has no stack. The frame that calls out of the program
     * has a file and a line, or else a location. One of FRAME_GROUP stands for those left out.
     */
    const struct path_frame *frames[CULPRIT_FRAMES];
    size_t frame_count;
};

struct culprit_list {
    struct culprit items[MOST_CULPRITS]; /* largest first */
    size_t count;
};

struct culprit culprit_of(const struct path_tree *tree, path_id path);

/* A path's time is the sum of the weights whose bits are in `metrics`. */
struct culprit_list culprits_of(const struct path_tree *tree, unsigned metrics);
