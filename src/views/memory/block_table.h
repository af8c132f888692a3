/*
 * An allocator's live blocks, by address.
 *
 * One hash table of millions would miss the cache at every call, and that would be most of a
 * profile's time. Programs allocate and free near where they last did, so each stretch of the heap
 * has a small table of its own.
 */
#pragma once

#include "base/map.h"
#include "report/paths/path_tree.h"

struct block {
    target_addr address; /* 0 for no block */
    uint64_t size;
    path_id path;
    bool in_older_span;
};

/* All zeroes is an empty one. */
struct block_table {
    struct map stretches;
};

void block_table_deinit(struct block_table *table);

/* Each returns the block that had the address, or all zeroes. */
struct block block_table_put(struct block_table *table, struct block block);
struct block block_table_take(struct block_table *table, target_addr address);

/* Start from all zeroes. The table must not change meanwhile. */
struct block_walk {
    struct block block;
    struct map_entry *stretch;
    size_t slot;
};

/* Moves `walk->block` to the next one, in no order. */
bool block_table_next(const struct block_table *table, struct block_walk *walk);
