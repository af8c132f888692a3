/*
 * The memory that rings lie in: a memfd, which both the target and the engine map.
 *
 * The target has its descriptor only for a moment. Even so, another thread could meet it, and get
 * an unexpected number or have its dup2 undone. So the file is made once, while no other thread
 * runs, and is large and sparse. Each mapping ends in a spare page, from which mremap makes the
 * next.
 */
#pragma once

#include "base/types.h"

struct task;

struct shared_memory {
    target_addr remote;
    uint8_t *local;
};

/* All zeroes until there is a file. */
struct ring_memory {
    struct shared_memory spare_page; /* of the latest mapping */
    uint64_t room;                   /* in the file, from there on */
};

/*
 * Gives `out` memory that no other process has: at a new address, or in place of what a fork left
 * at `out->remote`. Returns 0 or -errno.
 */
int64_t ring_memory_map(struct task *task, struct ring_memory *memory, size_t size,
                        struct shared_memory *out);

/* Only the engine's own mapping. */
void ring_memory_unmap(void *local, size_t size);
