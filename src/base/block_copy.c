#include "base/block_copy.h"

#include <string.h>

enum {
    BLOCK_SIZE = 4096, /* no more than a page, so that each is readable whole or not at all */
    MOST_BLOCKS = 16384,
};

/* NULL if it is not kept. */
static const uint8_t *block_at(struct block_copy *copy, target_addr start)
{
    uint8_t *block = map_get(&copy->blocks, start);
    if (block || copy->is_closed || copy->blocks.count == MOST_BLOCKS)
        return block;
    uint8_t bytes[BLOCK_SIZE];
    if (!memory_read(copy->source, start, bytes, sizeof bytes))
        return NULL;
    block = arena_copy(&copy->storage, bytes, sizeof bytes);
    map_put(&copy->blocks, start, block);
    return block;
}

static size_t read_blocks(const struct memory *memory, target_addr address, void *out, size_t size)
{
    struct block_copy *copy = CONTAINER_OF(memory, struct block_copy, memory);
    size_t done = 0;
    while (done < size) {
        target_addr at = address + done;
        size_t wanted = min_u64(size - done, BLOCK_SIZE - at % BLOCK_SIZE), got = wanted;
        const uint8_t *block = block_at(copy, align_down(at, BLOCK_SIZE));
        if (block)
            memcpy((uint8_t *)out + done, block + at % BLOCK_SIZE, wanted);
        else
            got = copy->source->read(copy->source, at, (uint8_t *)out + done, wanted);
        done += got;
        if (got < wanted)
            break;
    }
    return done;
}

void block_copy_reset(struct block_copy *copy, const struct memory *source)
{
    copy->memory.read = read_blocks;
    copy->source = source;
    copy->is_closed = false;
    map_deinit(&copy->blocks);
    arena_reset(&copy->storage);
}

void block_copy_deinit(struct block_copy *copy)
{
    map_deinit(&copy->blocks);
    arena_deinit(&copy->storage);
}
