/* Open addressing with linear probing, at most half full. */
#include "base/map.h"

#include "base/alloc.h"

#include <string.h>

static size_t home_of(const struct map *map, uint64_t key)
{
    uint64_t mixed = (key ^ (key >> 32)) * 0x9e3779b97f4a7c15U;
    return (mixed >> 32) & (map->capacity - 1);
}

static struct map_entry *find(const struct map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = max_u64(old.capacity * 2, 16);
    map->entries = xcalloc(map->capacity, sizeof *map->entries);
    map_for_each (entry, &old)
        *find(map, entry->key) = *entry;
    free(old.entries);
}

void map_init_copy(struct map *map, const struct map *source)
{
    *map = *source;
    if (source->entries)
        map->entries = xmemdup(source->entries, source->capacity * sizeof *source->entries);
}

void map_deinit(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

void map_deinit_and_free(struct map *map)
{
    map_for_each (entry, map)
        free(entry->value);
    map_deinit(map);
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? find(map, key)->value : NULL;
}

void map_put(struct map *map, uint64_t key, void *value)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct map_entry *entry = find(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
}

void *map_remove(struct map *map, uint64_t key)
{
    struct map_entry *entry = map->count ? find(map, key) : NULL;
    void *removed = entry ? entry->value : NULL;
    if (!removed)
        return NULL;
    /* Pull back each later entry whose probe sequence crosses the hole. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(entry - map->entries);
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        if (((at - home_of(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = NULL;
    map->count--;
    return removed;
}

struct map_entry *map_next(const struct map *map, struct map_entry *previous)
{
    for (size_t at = previous ? (size_t)(previous - map->entries) + 1 : 0; at < map->capacity; at++)
        if (map->entries[at].value)
            return &map->entries[at];
    return NULL;
}

/* Both halves of the product count, so that every bit of the word reaches the low ones. */
static uint64_t mix_word(uint64_t hash, uint64_t word)
{
    __uint128_t product = (__uint128_t)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    uint64_t hash = mix_word(UINT64_C(0xcbf29ce484222325), size), word;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = mix_word(hash, word);
    }
    for (word = 0; size--;)
        word = word << 8 | at[size];
    return mix_word(hash, word);
}
