/*
 * Memory that keeps each block that is read through it. So many small reads cost few syscalls, and
 * what was read while a thread was stopped can be read again after it has gone on.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/memory.h"

struct block_copy {
    struct memory memory;
    const struct memory *source;
    bool is_closed; /* it keeps no more: what it lacks is read from the source each time */
    struct map blocks;
    struct arena storage;
};

/* Forgets what it held, and opens it. All zeroes is fit to be reset. */
void block_copy_reset(struct block_copy *copy, const struct memory *source);
void block_copy_deinit(struct block_copy *copy);
