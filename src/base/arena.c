#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_BLOCK_SIZE = 1000,
    LARGEST_KEPT_BLOCK = 256 * 1024
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void arena_deinit(struct arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (struct arena){0};
}

void arena_reset(struct arena *arena)
{
    struct arena_block *kept = arena->blocks;
    if (!kept || kept->size > LARGEST_KEPT_BLOCK) {
        arena_deinit(arena);
        return;
    }
    free_blocks(kept->older);
    kept->older = NULL;
    arena->next = kept->bytes;
    arena->room = kept->size;
}

void arena_grow(struct arena *arena, size_t size)
{
/* ASan sees only a piece that is a whole block. */
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    size = max_u64(size + 8, arena->blocks ? arena->blocks->size * 2 : FIRST_BLOCK_SIZE);
#endif
    struct arena_block *block = xreallocarray(NULL, 1, sizeof *block + size);
    block->older = arena->blocks;
    block->size = size;
    *arena = (struct arena){.blocks = block, .next = block->bytes, .room = size};
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    for (size_t size = 64;;) {
        char *text = arena_alloc(arena, size);
        va_list args;
        va_start(args, format);
        int length = vsnprintf(text, size, format, args);
        va_end(args);
        if (length < 0)
            text[0] = '\0';
        if (length < 0 || (size_t)length < size)
            return text;
        size = (size_t)length + 1;
    }
}
