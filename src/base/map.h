/*
 * A hash table from 64-bit keys to non-null pointers, which it does not own. All zeroes is an empty
 * one. To key by a string, intern it (base/intern.h) and use its address.
 */
#pragma once

#include "base/types.h"

struct map_entry {
    uint64_t key;
    void *value;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

/* The copy has the same values, not copies of them. */
void map_init_copy(struct map *map, const struct map *source);
void map_deinit(struct map *map);
/* Also passes each value to free(). */
void map_deinit_and_free(struct map *map);

void *map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, void *value);
/* Returns the value that the key had, or NULL. */
void *map_remove(struct map *map, uint64_t key);

/* The first entry past `previous` (NULL to begin), or NULL. */
struct map_entry *map_next(const struct map *map, struct map_entry *previous);

/* The body must not add or remove keys. */
#define map_for_each(entry, map) \
    for (struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))

uint64_t hash_bytes(const void *bytes, size_t size);
