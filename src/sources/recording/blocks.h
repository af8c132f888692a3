/*
 * A recording on disk: a magic number, a version, and then blocks, each compressed and checked by
 * itself. docs/recording-format.md gives the layout.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

#include <zstd.h>

enum {
    RECORDING_VERSION = 2,
    BLOCK_SIZE_LIMIT = 1 << 27, /* unpacked */
};

enum block_kind {
    BLOCK_RUN = 'R', /* the first; and again before the end, as nothing can be read without it */
    BLOCK_EVENTS = 'E',
    BLOCK_SOURCES = 'S', /* the lines of locations, after the last events */
    BLOCK_END = 'Z',
};

struct block_label {
    enum block_kind kind;
    uint32_t sequence; /* among the blocks of events */
    uint64_t start, end;
};

void add_file_head(struct buffer *out);
void add_block(struct buffer *out, ZSTD_CCtx *compressor, struct block_label label,
               const struct buffer *contents);

struct block_entry {
    struct block_label label;
    uint64_t offset; /* of its packed bytes */
    uint32_t packed_size, size, checksum;
};

struct block_reader {
    int fd;
    unsigned version;
    VEC(struct block_entry) blocks; /* whose heads are sound, in the order of the file */
    bool has_end;                   /* otherwise it was cut short */
    bool has_stray_bytes;           /* between blocks */
    ZSTD_DCtx *decompressor;
    struct buffer packed, contents;
};

/* It reads only the heads of the blocks. Deinit the reader either way. */
bool block_reader_init(struct block_reader *reader, const char *path, struct error *error);
void block_reader_deinit(struct block_reader *reader);

/* The contents last until the next call. False if the block is damaged. */
bool block_reader_load(struct block_reader *reader, const struct block_entry *block,
                       struct cursor *contents);
