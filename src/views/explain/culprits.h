/*
 * The few call paths that most of some time went to, each cut down to what a person acts on: the
 * program's own innermost functions, the place where they call out, and what they call.
 */
#pragma once

#include "base/buffer.h"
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
    const char *subject; /* interned: the lock or the peer that was waited for; or NULL */
    path_id path;        /* the heaviest of the whole paths that it stands for */
};

struct culprit_list {
    struct culprit items[MOST_CULPRITS]; /* largest first */
    size_t count;
    /* The largest in the function that has the most time, with all of that function's time. */
    struct culprit lead;
    struct culprit own_lead; /* likewise, among those in a language's frames */
};

/* For EVENT_SAMPLE and EVENT_TASK_SAMPLE. The path ends with the subject, if there is one. */
path_id culprit_path(struct path_tree *tree, const struct event *event);

/* False for a library's or a runtime's function, even one that is linked into the program. */
bool frame_is_own(const struct path_frame *frame);

/* It stands for all that a runtime's own threads did to collect garbage. */
bool culprit_is_collector(const struct culprit *culprit);

struct culprit culprit_of(const struct path_tree *tree, path_id path);

/* The index of the program's innermost frame; or, if it has none, of the last that is code. */
size_t culprit_own_index(const struct culprit *culprit);

struct path_time {
    path_id path;
    uint64_t time;
};

struct culprit_list culprits_among(const struct path_tree *tree, const struct path_time *times,
                                   size_t count);
/* A path's time is the sum of the weights whose bits are in `metrics`. */
struct culprit_list culprits_of(const struct path_tree *tree, unsigned metrics);

/* "main > serve (shop.c:59) > usleep", escaped. */
void culprit_add_path(struct buffer *out, const struct culprit *culprit);
/* "serve (shop.c:59)", escaped. */
void culprit_add_place(struct buffer *out, const struct culprit *culprit);
/* The fields `frames` and `awaited`. */
void culprit_add_json(struct buffer *out, const struct culprit *culprit);
