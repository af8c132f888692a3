/*
 * Weighted paths: what the call tree, the profiles and the lock report all collect.
 *
 * A path is a list of frames, outermost first, named by its index in the tree. It holds up to
 * PATH_METRICS weights of its own, whose meaning is the collector's; totals are worked out when a
 * report is written. A parent's index is below its children's, so a loop does the work of
 * recursion.
 *
 * Memory grows with distinct paths, up to `limit`. Near it, a new path keeps only its known part
 * and its last frame, with "[merged paths]" between them; at the limit, only the last frame. So the
 * weights of each function stay exact.
 */
#pragma once

#include "base/vec.h"
#include "model/event.h"
#include "report/paths/path_frame.h"

typedef uint32_t path_id;

enum {
    PATH_ROOT = 0, /* the empty path; it has no frame */
    PATH_METRICS = 5,
    DEFAULT_PATH_LIMIT = 500000,
};

struct path {
    const struct path_frame *frame;
    path_id parent;
    uint32_t depth;
    uint64_t weights[PATH_METRICS];
    path_id recent_child; /* loops and recursion ask for the same one again */
};

struct path_tree {
    VEC(struct path) paths;
    path_id *slots; /* a hash table, by parent and frame; PATH_ROOT is an empty slot */
    unsigned slot_bits;
    size_t limit;
    bool has_merged;
};

void path_tree_init(struct path_tree *tree, size_t limit);
void path_tree_deinit(struct path_tree *tree);
/* Forgets every path. */
void path_tree_clear(struct path_tree *tree);

/* The slot that holds the path, or the empty one where it belongs. */
static inline path_id *path_tree_slot(const struct path_tree *tree, path_id parent,
                                      const struct path_frame *frame)
{
    uint64_t key = (uint64_t)frame->id << 32 | parent;
    size_t mask = ((size_t)1 << tree->slot_bits) - 1;
    for (size_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - tree->slot_bits);; at++) {
        path_id *slot = &tree->slots[at & mask];
        const struct path *path = &tree->paths.items[*slot];
        if ((path->frame == frame && path->parent == parent) || *slot == PATH_ROOT)
            return slot;
    }
}

/* `parent`, "[merged paths]" and `frame`; or, if `parent` is such a path, a sibling of it. */
path_id path_extend_merged(struct path_tree *tree, path_id parent, const struct path_frame *frame);

path_id path_tree_grow(struct path_tree *tree, path_id parent, const struct path_frame *frame);

/* `parent` and then `frame`. */
static inline path_id path_extend(struct path_tree *tree, path_id parent,
                                  const struct path_frame *frame)
{
    path_id *recent = &tree->paths.items[parent].recent_child;
    if (*recent && tree->paths.items[*recent].frame == frame)
        return *recent;
    path_id known = *recent = *path_tree_slot(tree, parent, frame);
    return known ? known : path_tree_grow(tree, parent, frame);
}

/* `parent` and then "[truncated]", which stands for the outer frames of a stack. */
path_id path_extend_truncated(struct path_tree *tree, path_id parent);

/* `parent` and then the event's user stack. One that is cut short starts with "[truncated]". */
path_id path_extend_by_stack(struct path_tree *tree, path_id parent, const struct event *event);

static inline void path_add(struct path_tree *tree, path_id path, unsigned metric, uint64_t weight)
{
    tree->paths.items[path].weights[metric] += weight;
}

static inline void path_tree_clear_weights(struct path_tree *tree)
{
    vec_for_each (path, &tree->paths)
        memset(path->weights, 0, sizeof path->weights);
}

static inline bool path_weights_are_zero(const uint64_t weights[PATH_METRICS])
{
    static const uint64_t zeroes[PATH_METRICS];
    return memcmp(weights, zeroes, sizeof zeroes) == 0;
}
