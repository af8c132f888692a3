/*
 * The engine's own list of the paths on a thread's board (path_counts.h), in the order that they
 * appeared. A path's number is its place in that order, from 1.
 */
#pragma once

#include "agent/path_board.h"
#include "base/vec.h"
#include "model/event.h"
#include "sources/ptrace/calls/path_guide.h"

struct task;

struct known_path {
    struct counted_place place;
    const struct callee *callee;
    uint64_t reported; /* of its slot's count */
    uint16_t slot, depth;
};

struct path_ledger {
    VEC(struct known_path) paths;
    VEC(uint32_t) open; /* the numbers of the thread's open calls, outermost first */

    struct path_guide guide;

    /* For path_counts.c. */
    uint64_t settled;   /* the thread's net time, when `unsampled` was last brought up to date */
    uint64_t unsampled; /* time that waits for a sample; meanwhile it is held as overhead */
    uint64_t sample_due;
    unsigned samples_outside_hooks, short_runs; /* each in a row */

    uint32_t by_slot[PATH_SLOT_COUNT]; /* numbers, or 0 */
};

struct path_board *path_board_of(const struct task *task);

void path_ledger_destroy(struct path_ledger *ledger);

static inline struct known_path *path_numbered(const struct path_ledger *ledger, uint32_t number)
{
    return &ledger->paths.items[number - 1];
}

static inline bool path_ledger_knows(const struct path_ledger *ledger, uint64_t slot)
{
    return slot == NO_PATH || (slot < PATH_SLOT_COUNT && ledger->by_slot[slot]);
}

/* Notes a new path, whose parent must be known, and reports `calls` of it. Fails if too deep. */
bool path_ledger_add(struct task *task, uint16_t slot, uint16_t parent_slot,
                     const struct call *call, uint64_t calls);

/* Reports one more call of a known path. */
void path_ledger_count(struct task *task, uint16_t slot);

/* Reports the calls that the board has counted since the last time. */
void path_ledger_collect(struct task *task);

/* Collects, and then empties the board and the ledger. The thread must not be in a hook. */
void path_ledger_clear(struct task *task);

/* Makes the thread's open calls those of a path, or none for 0. No syscall may be open. */
void path_ledger_follow(struct task *task, uint32_t number);

/* For a stopped thread: makes its open calls those on the board, and the reverse. */
void path_ledger_read_levels(struct task *task, size_t count);
bool path_ledger_write_levels(struct task *task, size_t depth, uint16_t *innermost);
