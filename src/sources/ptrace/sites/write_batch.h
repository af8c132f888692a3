/*
 * Writes to a target's memory, gathered so that each page takes one syscall. All zeroes is an empty
 * batch. The bytes between two writes to a page are read and written back, so a batch suits only
 * memory that the target does not change: code, and the agent's tables.
 */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

struct task;

struct staged_write {
    target_addr page;
    uint16_t at, size;
    uint32_t offset; /* in the batch's bytes */
};

struct write_batch {
    VEC(struct staged_write) writes;
    struct buffer bytes;
};

void write_batch_deinit(struct write_batch *batch);

/* Of two writes to the same byte, the later wins. */
void write_batch_add(struct write_batch *batch, target_addr address, const void *bytes,
                     size_t size);

static inline bool write_batch_is_empty(const struct write_batch *batch)
{
    return !batch->writes.count;
}

static inline void write_batch_clear(struct write_batch *batch)
{
    batch->writes.count = batch->bytes.length = 0;
}

/* Makes the writes and empties the batch. Stops at the first page that refuses. */
bool write_batch_flush(struct write_batch *batch, struct task *task);
