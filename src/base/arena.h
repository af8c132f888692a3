/* Memory that is handed out piece by piece and released all at once. All zeroes is an empty one. */
#pragma once

#include "base/alloc.h"

struct arena {
    struct arena_block *blocks; /* newest, and largest, first */
    char *next;
    size_t room;
};

void arena_deinit(struct arena *arena);
/* Releases every piece, but keeps a block, so that a reused arena rarely calls malloc. */
void arena_reset(struct arena *arena);
void arena_grow(struct arena *arena, size_t size);

/* Aligned to 8 bytes, and not zeroed. */
static inline void *arena_alloc(struct arena *arena, size_t size)
{
    size = align_up(size, 8);
    if (arena->room <= size)
        arena_grow(arena, size);
    void *piece = arena->next;
    arena->next += size;
    arena->room -= size;
    return piece;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) NEVER_NULL;
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3) NEVER_NULL;
