#include "views/locks/lock_state.h"

static uint64_t take_lap(struct stopwatch *watch, const struct thread *thread, uint64_t now)
{
    uint64_t lap = excess(now, watch->since + thread->overhead - watch->overhead);
    *watch = (struct stopwatch){now, thread->overhead};
    return lap;
}

void lock_state_deinit(struct lock_state *lock)
{
    vec_deinit(&lock->holds);
    map_deinit_and_free(&lock->obstructions);
}

bool lock_is_held_by(const struct lock_state *lock, const struct thread *thread)
{
    vec_for_each (hold, &lock->holds)
        if (hold->thread == thread)
            return true;
    return false;
}

static bool is_in_the_way(const struct lock_hold *hold, const struct lock_wait *wait)
{
    return hold->thread != wait->thread && !(hold->is_shared && wait->is_shared);
}

/* One total serves every wait, so that a change costs no more with a thousand of them. */
struct obstruction {
    uint64_t total;
    uint64_t latest_wait; /* those up to this number have noted where their share begins */
};

static void blame(struct lock_state *lock, const struct lock_hold *hold, uint64_t time)
{
    uint64_t key = (uint64_t)hold->path << 1 | hold->is_shared;
    struct obstruction *obstruction = map_get(&lock->obstructions, key);
    if (!obstruction)
        map_put(&lock->obstructions, key, obstruction = NEW(struct obstruction));
    for (struct lock_wait *wait = lock->newest_wait;
         wait && wait->number > obstruction->latest_wait; wait = wait->older)
        if (is_in_the_way(hold, wait))
            vec_push(&wait->blames,
                     (struct lock_blame){hold->path, &obstruction->total, obstruction->total});
    obstruction->latest_wait = lock->waits_begun;
    obstruction->total += time;
}

/* Call before any change to the holds or the waits. Readers share the blame. */
static void blame_holds(struct lock_state *lock, uint64_t now)
{
    uint64_t elapsed = excess(now, lock->changed);
    const struct lock_wait *wait = lock->newest_wait;
    lock->changed += elapsed;
    if (wait)
        vec_for_each (hold, &lock->holds)
            if (wait->older || is_in_the_way(hold, wait))
                blame(lock, hold, elapsed / lock->holds.count);
}

static void charge_wait(struct lock_state *lock, struct lock_wait *wait, uint64_t now)
{
    if (!wait->is_contended)
        return;
    uint64_t elapsed = max_u64(excess(now, wait->watch.since), 1);
    uint64_t waited = take_lap(&wait->watch, wait->thread, now);
    path_add(lock->paths, wait->path, LOCK_WAIT, waited);
    vec_for_each (share, &wait->blames) {
        double time = (double)(*share->total - share->total_before);
        path_add(lock->paths, share->path, LOCK_BLOCKING,
                 (uint64_t)(time * (double)waited / (double)elapsed));
        share->total_before = *share->total;
    }
}

static void charge_hold(struct lock_state *lock, struct lock_hold *hold, uint64_t now)
{
    path_add(lock->paths, hold->path, LOCK_HELD, take_lap(&hold->watch, hold->thread, now));
}

void lock_note_contention(struct lock_state *lock, struct lock_wait *wait)
{
    path_add(lock->paths, wait->path, LOCK_CONTENDED, !wait->is_contended);
    wait->is_contended = true;
}

void lock_begin_wait(struct lock_state *lock, struct lock_wait *wait, uint64_t now)
{
    blame_holds(lock, now);
    wait->watch = (struct stopwatch){now, wait->thread->overhead};
    wait->number = ++lock->waits_begun;
    wait->older = lock->newest_wait;
    wait->newer = NULL;
    if (wait->older)
        wait->older->newer = wait;
    lock->newest_wait = wait;
    vec_for_each (hold, &lock->holds)
        if (is_in_the_way(hold, wait))
            lock_note_contention(lock, wait);
}

void lock_end_wait(struct lock_state *lock, struct lock_wait *wait, uint64_t now)
{
    blame_holds(lock, now);
    charge_wait(lock, wait, now);
    vec_deinit(&wait->blames);
    if (wait->older)
        wait->older->newer = wait->newer;
    *(wait->newer ? &wait->newer->older : &lock->newest_wait) = wait->older;
    if (!lock->newest_wait && lock->obstructions.count)
        map_deinit_and_free(&lock->obstructions);
}

static void end_hold(struct lock_state *lock, size_t at, uint64_t now)
{
    blame_holds(lock, now);
    charge_hold(lock, &lock->holds.items[at], now);
    vec_remove_unordered(&lock->holds, at);
}

void lock_take(struct lock_state *lock, const struct thread *thread, path_id path, bool is_shared,
               uint64_t now)
{
    for (size_t at = lock->holds.count; at--;) {
        struct lock_hold *hold = &lock->holds.items[at];
        if (hold->thread == thread) {
            hold->depth++;
            return;
        }
        /* No release was seen: the lock was made anew, say. */
        if (!hold->is_shared || !is_shared)
            end_hold(lock, at, now);
    }
    blame_holds(lock, now);
    vec_push(&lock->holds, (struct lock_hold){thread, path, 1, is_shared, {now, thread->overhead}});
}

path_id lock_release(struct lock_state *lock, const struct thread *thread, uint64_t now)
{
    for (size_t at = 0; at < lock->holds.count; at++) {
        struct lock_hold *hold = &lock->holds.items[at];
        path_id path = hold->path;
        /* Some programs unlock a mutex from another thread. */
        if (hold->thread != thread && hold->is_shared)
            continue;
        if (--hold->depth == 0)
            end_hold(lock, at, now);
        return path;
    }
    return PATH_ROOT;
}

void lock_abandon(struct lock_state *lock, const struct thread *thread, uint64_t now)
{
    for (size_t at = lock->holds.count; at--;)
        if (lock->holds.items[at].thread == thread)
            end_hold(lock, at, now);
}

void lock_settle(struct lock_state *lock, uint64_t now)
{
    blame_holds(lock, now);
    for (struct lock_wait *wait = lock->newest_wait; wait; wait = wait->older)
        charge_wait(lock, wait, now);
    vec_for_each (hold, &lock->holds)
        charge_hold(lock, hold, now);
}
