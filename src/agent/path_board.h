/*
 * Where a thread counts its calls by path: see sources/ptrace/calls/path_counts.h. The board
 * follows the thread's ring, and like the ring it can be corrupted at any moment.
 */
#pragma once

#include "agent/layout.h"

enum {
    /* A path is known by the index of its slot. */
    NO_PATH = 0,
    PATH_SLOT_COUNT = AGENT_PATH_SLOT_COUNT,
    PATH_SLOTS_IN_USE = 20 << 10, /* at most */
    PATH_LEVEL_COUNT = 2048,
    PATH_CALL_SHIFT = 16,
    PATH_PULSE_PERIOD = 4096, /* on average */
};

/* A key is the descriptor of the hook that saw the call, and these. */
enum {
    PATH_KEY_TAIL_CALL = 1 << 0, /* the parent jumped to it */
    PATH_KEY_UNWATCHED = 1 << 1, /* its return will not be seen */
};

struct path_slot {
    uint32_t key; /* 0 if the slot is free */
    /*
     * The low half of a return address that is watched, which spares looking it up. Outermost
     * calls are told apart by it, as they may lie in different frames that are not traced.
     */
    uint32_t caller;
    uint64_t calls_and_parent; /* the calls are above PATH_CALL_SHIFT */
};

/* A running call. */
struct path_level {
    target_addr frame, caller;
    _Alignas(16) uint16_t path;
};

struct path_board {
    /* The first stands for no call. */
    struct path_level levels[PATH_LEVEL_COUNT];
    struct path_slot slots[PATH_SLOT_COUNT];
    uint32_t slots_in_use;
};

_Static_assert(offsetof(struct path_board, levels) == AGENT_PATHS_LEVELS, "offsets.h");
_Static_assert(offsetof(struct path_board, slots) == AGENT_PATHS_SLOTS, "offsets.h");

static inline size_t path_state_depth(const struct path_state *state)
{
    return state->top / sizeof(struct path_level) % PATH_LEVEL_COUNT;
}

/* The slot that has this path, or else the free one where it belongs; or NO_PATH. */
static inline uint16_t path_board_find(const struct path_board *board, uint16_t parent,
                                       uint32_t key, uint32_t caller)
{
    uint32_t hash = (parent ? parent : caller) * AGENT_PATH_MULTIPLIER + key / 8;
    for (size_t at = hash % AGENT_PATH_HOMES + 1; at < PATH_SLOT_COUNT; at++) {
        const struct path_slot *slot = &board->slots[at];
        if (!slot->key || (slot->key == key && (uint16_t)slot->calls_and_parent == parent &&
                           (parent || slot->caller == caller)))
            return (uint16_t)at;
    }
    return NO_PATH;
}

/* The key goes in last, as a thread may be taken out of its hook at any instruction. */
static inline void path_board_fill(struct path_board *board, uint16_t path, uint16_t parent,
                                   uint32_t key, uint32_t caller)
{
    struct path_slot *slot = &board->slots[path];
    board->slots_in_use++;
    slot->caller = caller;
    slot->calls_and_parent = parent;
    __atomic_store_n(&slot->key, key, __ATOMIC_RELEASE);
}
