/*
 * Puts blocks in a file. It has a temporary name until the trace has begun, so that a failed start
 * leaves an earlier recording alone. With a window, blocks of events wait in memory until the end,
 * and those older than the window are dropped.
 */
#pragma once

#include "sources/recording/blocks.h"

/* `window` is a duration, or 0. */
struct block_writer *block_writer_create(const char *path, uint64_t window, struct error *error);
/* Removes the file, unless it has its name. */
void block_writer_destroy(struct block_writer *writer);

/*
 * After a failure, each of these does nothing and gives the same error. A large block is compressed
 * and written by another thread, so its failure shows at the next call. `contents` is left empty.
 */
bool block_writer_add(struct block_writer *writer, struct block_label label,
                      struct buffer *contents, struct error *error);
/* Gives the file its name. With a window, that waits for the end. */
bool block_writer_commit(struct block_writer *writer, struct error *error);
bool block_writer_close(struct block_writer *writer, struct error *error);

/* The window was too much for memory, and so is shorter. */
bool block_writer_was_crowded(struct block_writer *writer);

enum {
    WINDOW_MEGABYTES = 256
};
