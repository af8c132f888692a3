#include "report/paths/stack_paths.h"

#include "symbols/address_space.h"
#include "symbols/locate.h"

/* Each process adds its own, so they are forgotten now and then. */
enum {
    KNOWN_LIMIT = 1 << 18
};

void stack_paths_deinit(struct stack_paths *known)
{
    map_deinit(&known->by_hash);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static path_id extend_by_chain(struct path_tree *tree, path_id path, struct address_space *space,
                               const struct call_chain *chain)
{
    size_t at = chain->count;
    if (chain->pcs[at - 1] == CHAIN_TRUNCATED) {
        path = path_extend_truncated(tree, path);
        at--;
    }
    while (at-- > 0) {
        const struct location *location =
            at ? locate_return(space, chain->pcs[at]) : locate_code(space, chain->pcs[at]);
        path = path_extend(tree, path, path_frame_at(space, location));
    }
    return path;
}

path_id stack_paths_extend(struct stack_paths *known, struct path_tree *tree, path_id parent,
                           const struct event *entry)
{
    const struct thread *thread = entry->thread;
    const struct call_chain *chain = entry->callers;
    if (!chain)
        return path_extend_by_stack(tree, parent, entry);

    /* Among so few stacks, the chance that any two share 64 bits of hash is 1 in 500 million. */
    uint64_t hash = mix(mix(0, address_space_version(thread->space)), parent);
    for (size_t at = 0; at < chain->count; at++)
        hash = mix(hash, chain->pcs[at]);
    path_id path = (path_id)(uintptr_t)map_get(&known->by_hash, hash);
    if (path)
        return path;
    if (known->by_hash.count >= KNOWN_LIMIT)
        map_deinit(&known->by_hash);
    path = extend_by_chain(tree, parent, thread->space, chain);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a number is all that the map need hold */
    map_put(&known->by_hash, hash, (void *)(uintptr_t)path);
    return path;
}
