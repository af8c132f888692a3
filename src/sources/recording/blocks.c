#include "sources/recording/blocks.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>

static const char file_magic[] = "\x89xtrace\n";
static const char block_magic[] = "\xb7xtb";

enum {
    FILE_MAGIC_SIZE = sizeof file_magic - 1,
    FILE_HEAD_SIZE = FILE_MAGIC_SIZE + 4,
    BLOCK_MAGIC_SIZE = sizeof block_magic - 1,
    BLOCK_HEAD_SIZE = 44,
    CHECKED_HEAD_SIZE = BLOCK_HEAD_SIZE - 4,
    COMPRESSION_LEVEL = 1,
    SEARCH_SIZE = 1 << 16,
};

static uint32_t checksum(const void *bytes, size_t size)
{
    return libdeflate_crc32(0, bytes, size);
}

static void add_fixed(struct buffer *out, uint64_t number, size_t size)
{
    for (; size--; number >>= 8)
        buffer_add_char(out, (char)number);
}

void add_file_head(struct buffer *out)
{
    buffer_add(out, file_magic);
    add_fixed(out, RECORDING_VERSION, 4);
}

void add_block(struct buffer *out, ZSTD_CCtx *compressor, struct block_label label,
               const struct buffer *contents)
{
    size_t bound = ZSTD_compressBound(contents->length);
    char *head = buffer_room(out, BLOCK_HEAD_SIZE + bound + 1);
    size_t size = ZSTD_compressCCtx(compressor, head + BLOCK_HEAD_SIZE, bound, contents->data,
                                    contents->length, COMPRESSION_LEVEL);
    if (ZSTD_isError(size)) /* for want of memory; the block then reads as a damaged one */
        size = 0;
    buffer_add(out, block_magic);
    add_fixed(out, label.kind, 4);
    add_fixed(out, label.sequence, 4);
    add_fixed(out, size, 4);
    add_fixed(out, contents->length, 4);
    add_fixed(out, label.start, 8);
    add_fixed(out, label.end, 8);
    add_fixed(out, checksum(head + BLOCK_HEAD_SIZE, size), 4);
    add_fixed(out, checksum(head, CHECKED_HEAD_SIZE), 4);
    out->length += size;
}

static bool parse_head(const uint8_t *head, uint64_t offset, struct block_entry *block)
{
    struct cursor in = {head + BLOCK_MAGIC_SIZE, BLOCK_HEAD_SIZE - BLOCK_MAGIC_SIZE};
    block->offset = offset + BLOCK_HEAD_SIZE;
    block->label.kind = (enum block_kind)cursor_unsigned(&in, 4);
    block->label.sequence = (uint32_t)cursor_unsigned(&in, 4);
    block->packed_size = (uint32_t)cursor_unsigned(&in, 4);
    block->size = (uint32_t)cursor_unsigned(&in, 4);
    block->label.start = cursor_unsigned(&in, 8);
    block->label.end = cursor_unsigned(&in, 8);
    block->checksum = (uint32_t)cursor_unsigned(&in, 4);
    return memcmp(head, block_magic, BLOCK_MAGIC_SIZE) == 0 &&
           cursor_unsigned(&in, 4) == checksum(head, CHECKED_HEAD_SIZE);
}

static size_t read_at(const struct block_reader *reader, uint64_t offset, void *out, size_t size)
{
    ssize_t got = pread(reader->fd, out, size, (off_t)offset);
    return got < 0 ? 0 : (size_t)got;
}

/* The first sound head from `offset` on. */
static bool find_block(struct block_reader *reader, uint64_t offset, struct block_entry *block)
{
    uint8_t *bytes = (uint8_t *)buffer_room(&reader->packed, SEARCH_SIZE);
    size_t got, size = BLOCK_HEAD_SIZE;
    while ((got = read_at(reader, offset, bytes, size)) >= BLOCK_HEAD_SIZE) {
        size_t places = got - BLOCK_HEAD_SIZE + 1;
        for (size_t at = 0; at < places; at++)
            if (bytes[at] == (uint8_t)*block_magic && parse_head(bytes + at, offset + at, block))
                return true;
        offset += places;
        size = min_u64(2 * size, SEARCH_SIZE);
    }
    return false;
}

static void list_blocks(struct block_reader *reader, uint64_t file_size)
{
    struct block_entry block;
    for (uint64_t offset = FILE_HEAD_SIZE;
         !reader->has_end && find_block(reader, offset, &block);) {
        reader->has_stray_bytes |= block.offset != offset + BLOCK_HEAD_SIZE;
        offset = block.offset + block.packed_size;
        if (offset > file_size)
            return;
        reader->has_end = block.label.kind == BLOCK_END;
        vec_push(&reader->blocks, block);
    }
}

bool block_reader_init(struct block_reader *reader, const char *path, struct error *error)
{
    struct stat status;
    uint8_t head[FILE_HEAD_SIZE];
    *reader = (struct block_reader){open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)};
    if (reader->fd < 0 || fstat(reader->fd, &status) != 0)
        return fail_errno(error, "cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "cannot read %s: a recording must be a regular file", path);
    if (read_at(reader, 0, head, sizeof head) != sizeof head ||
        memcmp(head, file_magic, FILE_MAGIC_SIZE) != 0)
        return fail(error, "%s is not a recording; xtrace --record makes one", path);
    uint64_t version = cursor_unsigned(&(struct cursor){head + FILE_MAGIC_SIZE, 4}, 4);
    if (!version)
        return fail(error, "cannot read %s: its version is damaged", path);
    if (version > RECORDING_VERSION)
        return fail(error,
                    "%s is a recording of version %u, and this xtrace reads only up to version %d; "
                    "use a newer xtrace",
                    path, (unsigned)version, RECORDING_VERSION);
    reader->version = (unsigned)version;
    list_blocks(reader, (uint64_t)status.st_size);
    return true;
}

void block_reader_deinit(struct block_reader *reader)
{
    if (reader->fd >= 0)
        close(reader->fd);
    vec_deinit(&reader->blocks);
    ZSTD_freeDCtx(reader->decompressor);
    buffer_deinit(&reader->packed);
    buffer_deinit(&reader->contents);
}

bool block_reader_load(struct block_reader *reader, const struct block_entry *block,
                       struct cursor *contents)
{
    if (!reader->decompressor)
        reader->decompressor = ZSTD_createDCtx();
    if (!reader->decompressor || block->size > BLOCK_SIZE_LIMIT ||
        block->packed_size > ZSTD_compressBound(block->size))
        return false;
    char *packed = buffer_room(&reader->packed, block->packed_size);
    if (read_at(reader, block->offset, packed, block->packed_size) != block->packed_size ||
        checksum(packed, block->packed_size) != block->checksum)
        return false;
    char *bytes = buffer_room(&reader->contents, block->size);
    *contents = (struct cursor){(const uint8_t *)bytes, block->size};
    return ZSTD_decompressDCtx(reader->decompressor, bytes, block->size, packed,
                               block->packed_size) == block->size;
}
