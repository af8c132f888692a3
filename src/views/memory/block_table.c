#include "views/memory/block_table.h"

enum {
    STRETCH_SIZE = 1 << 14,
    FIRST_CAPACITY = 4,
    GROWTH = 4,
};

struct slot {
    uint64_t size;
    path_id path;
    uint16_t offset; /* in the stretch */
    bool is_used, in_older_span;
};

/* Open addressing with linear probing, at most three quarters full. */
struct stretch {
    uint32_t count, capacity;
    struct slot slots[];
};

void block_table_deinit(struct block_table *table)
{
    map_deinit_and_free(&table->stretches);
}

static inline size_t home_of(const struct stretch *stretch, uint16_t offset)
{
    /* Blocks are mostly aligned to 16 bytes, so those bits are turned to the top. */
    uint32_t scattered = ((uint32_t)offset >> 4 | (uint32_t)offset << 28) * UINT32_C(0x9e3779b9);
    return (uint64_t)scattered * stretch->capacity >> 32;
}

static inline struct slot *find(struct stretch *stretch, uint16_t offset)
{
    size_t at = home_of(stretch, offset);
    while (stretch->slots[at].is_used && stretch->slots[at].offset != offset)
        at = (at + 1) & (stretch->capacity - 1);
    return &stretch->slots[at];
}

/* Takes NULL too. */
static struct stretch *grow(struct stretch *old)
{
    uint32_t capacity = old ? GROWTH * old->capacity : FIRST_CAPACITY;
    struct stretch *grown = xcalloc(1, sizeof *grown + capacity * sizeof *grown->slots);
    grown->count = old ? old->count : 0;
    grown->capacity = capacity;
    for (size_t at = 0; old && at < old->capacity; at++)
        if (old->slots[at].is_used)
            *find(grown, old->slots[at].offset) = old->slots[at];
    free(old);
    return grown;
}

static inline struct block block_in(const struct slot *slot, uint64_t stretch_number)
{
    if (!slot->is_used)
        return (struct block){0};
    return (struct block){stretch_number * STRETCH_SIZE + slot->offset, slot->size, slot->path,
                          slot->in_older_span};
}

struct block block_table_put(struct block_table *table, struct block block)
{
    uint64_t number = block.address / STRETCH_SIZE;
    uint16_t offset = block.address % STRETCH_SIZE;
    struct stretch *stretch = map_get(&table->stretches, number);
    if (!stretch || stretch->count >= stretch->capacity / 4 * 3)
        map_put(&table->stretches, number, stretch = grow(stretch));
    struct slot *slot = find(stretch, offset);
    struct block replaced = block_in(slot, number);
    stretch->count += !slot->is_used;
    *slot = (struct slot){block.size, block.path, offset, true, block.in_older_span};
    return replaced;
}

/* Pulls back each later slot whose probe sequence crosses the hole. */
static inline void close_hole(struct stretch *stretch, size_t hole)
{
    struct slot *slots = stretch->slots;
    size_t mask = stretch->capacity - 1;
    for (size_t at = (hole + 1) & mask; slots[at].is_used; at = (at + 1) & mask) {
        if (((at - home_of(stretch, slots[at].offset)) & mask) >= ((at - hole) & mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole].is_used = false;
}

struct block block_table_take(struct block_table *table, target_addr address)
{
    uint64_t number = address / STRETCH_SIZE;
    struct stretch *stretch = map_get(&table->stretches, number);
    struct slot *slot = stretch ? find(stretch, address % STRETCH_SIZE) : NULL;
    if (!slot || !slot->is_used)
        return (struct block){0};
    struct block taken = block_in(slot, number);
    close_hole(stretch, (size_t)(slot - stretch->slots));
    if (--stretch->count == 0)
        free(map_remove(&table->stretches, number));
    return taken;
}

bool block_table_next(const struct block_table *table, struct block_walk *walk)
{
    for (;;) {
        const struct stretch *stretch = walk->stretch ? walk->stretch->value : NULL;
        while (stretch && walk->slot < stretch->capacity) {
            walk->block = block_in(&stretch->slots[walk->slot++], walk->stretch->key);
            if (walk->block.address)
                return true;
        }
        walk->slot = 0;
        walk->stretch = map_next(&table->stretches, walk->stretch);
        if (!walk->stretch)
            return false;
    }
}
