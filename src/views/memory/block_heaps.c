#include "views/memory/block_heaps.h"

#include "base/alloc.h"

void block_heaps_deinit(struct block_heaps *table)
{
    map_for_each (entry, &table->heaps)
        map_deinit(entry->value);
    map_deinit_and_free(&table->heaps);
    map_deinit(&table->owners);
}

void block_heaps_add(struct block_heaps *table, target_addr heap, target_addr block)
{
    block_heaps_remove(table, block);
    struct map *blocks = map_get(&table->heaps, heap);
    if (!blocks)
        map_put(&table->heaps, heap, blocks = NEW(struct map));
    map_put(blocks, block, blocks);
    map_put(&table->owners, block, blocks);
}

void block_heaps_remove(struct block_heaps *table, target_addr block)
{
    struct map *blocks = map_remove(&table->owners, block);
    if (blocks)
        map_remove(blocks, block);
}

struct map block_heaps_take(struct block_heaps *table, target_addr heap)
{
    AUTO_FREE struct map *blocks = map_remove(&table->heaps, heap);
    if (!blocks)
        return (struct map){0};
    map_for_each (entry, blocks)
        map_remove(&table->owners, entry->key);
    return *blocks;
}
