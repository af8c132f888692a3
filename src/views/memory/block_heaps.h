/*
 * Which blocks were taken from which of mimalloc's heaps, as a program may destroy a heap and so
 * free them all in one call. All zeroes is an empty table.
 */
#pragma once

#include "base/map.h"

struct block_heaps {
    struct map heaps;  /* by address: a map whose keys are its blocks */
    struct map owners; /* by block: that map */
};

void block_heaps_deinit(struct block_heaps *table);

void block_heaps_add(struct block_heaps *table, target_addr heap, target_addr block);
void block_heaps_remove(struct block_heaps *table, target_addr block);

/* Forgets the heap. The keys of the result are its blocks; deinit it. */
struct map block_heaps_take(struct block_heaps *table, target_addr heap);
