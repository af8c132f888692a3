/*
 * One lock: who holds it, who waits for it, and on which paths the time goes.
 *
 * A wait is the fault of whoever held the lock meanwhile, in proportion to how long each did, so
 * the time that holders are blamed for adds up to no more than the time waited.
 */
#pragma once

#include "base/map.h"
#include "views/locks/locks.h"

/* Counts a thread's time, less what xtrace took of it. */
struct stopwatch {
    uint64_t since, overhead;
};

struct lock_hold {
    const struct thread *thread;
    path_id path;
    unsigned depth; /* of a recursive lock */
    bool is_shared;
    struct stopwatch watch;
};

/* A wait's share of the time that the holds on one path have been in anyone's way. */
struct lock_blame {
    path_id path;
    const uint64_t *total;
    uint64_t total_before;
};

/* A call that tries to take the lock. It must stay put until lock_end_wait. */
struct lock_wait {
    const struct thread *thread;
    path_id path;
    bool is_shared;
    bool is_contended;
    struct stopwatch watch;
    VEC(struct lock_blame) blames;
    uint64_t number; /* from 1, in the order that the lock's waits began */
    struct lock_wait *older, *newer;
};

struct lock_state {
    struct path_tree *paths;
    VEC(struct lock_hold) holds;
    struct lock_wait *newest_wait;
    uint64_t waits_begun;
    struct map obstructions; /* by a hold's path and kind, for as long as there are waits */
    uint64_t changed;        /* when the waits were last blamed on the holds */
};

void lock_state_deinit(struct lock_state *lock);

static inline bool lock_is_idle(const struct lock_state *lock)
{
    return !lock->holds.count && !lock->newest_wait;
}

bool lock_is_held_by(const struct lock_state *lock, const struct thread *thread);

/* The caller sets the wait's thread, path and is_shared. */
void lock_begin_wait(struct lock_state *lock, struct lock_wait *wait, uint64_t now);
/* Counts it, once, as a wait that found the lock taken. */
void lock_note_contention(struct lock_state *lock, struct lock_wait *wait);
void lock_end_wait(struct lock_state *lock, struct lock_wait *wait, uint64_t now);

void lock_take(struct lock_state *lock, const struct thread *thread, path_id path, bool is_shared,
               uint64_t now);
/* Returns the path on which it was taken, or PATH_ROOT if that was not seen. */
path_id lock_release(struct lock_state *lock, const struct thread *thread, uint64_t now);
/* The thread is gone. */
void lock_abandon(struct lock_state *lock, const struct thread *thread, uint64_t now);

/* Puts into the tree the time of the holds and waits that are not over. */
void lock_settle(struct lock_state *lock, uint64_t now);
