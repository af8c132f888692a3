#include "analysis/lock_state.h"

static uint64_t take_lap(struct stopwatch *watch, const struct thread *thread, uint64_t now)
{
    uint64_t lap = excess(now, watch->since + thread->overhead - watch->overhead);
    *watch = (struct stopwatch){now, thread->overhead};
    return lap;
}

void lock_state_deinit(struct lock_state *lock)
{
    vec_deinit(&lock->holds);
    vec_deinit(&lock->waits);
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

static void blame(struct lock_wait *wait, path_id path, uint64_t time)
{
    vec_for_each (known, &wait->blames) {
        if (known->path == path) {
            known->time += time;
            return;
        }
    }
    vec_push(&wait->blames, (struct lock_blame){path, time});
}

/* Call before any change to the holds or the waits. Readers share the blame. */
static void blame_holds(struct lock_state *lock, uint64_t now)
{
    uint64_t elapsed = excess(now, lock->changed);
    lock->changed += elapsed;
    vec_for_each (wait, &lock->waits)
        vec_for_each (hold, &lock->holds)
            if (is_in_the_way(hold, *wait))
                blame(*wait, hold->path, elapsed / lock->holds.count);
}

static void charge_wait(struct lock_state *lock, struct lock_wait *wait, uint64_t now)
{
    if (!wait->is_contended)
        return;
    uint64_t elapsed = max_u64(excess(now, wait->watch.since), 1);
    uint64_t waited = take_lap(&wait->watch, wait->thread, now);
    path_add(lock->paths, wait->path, LOCK_WAIT, waited);
    vec_for_each (share, &wait->blames)
        path_add(lock->paths, share->path, LOCK_BLOCKING,
                 (uint64_t)((double)share->time * (double)waited / (double)elapsed));
    wait->blames.count = 0;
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
    vec_push(&lock->waits, wait);
    vec_for_each (hold, &lock->holds)
        if (is_in_the_way(hold, wait))
            lock_note_contention(lock, wait);
}

void lock_end_wait(struct lock_state *lock, struct lock_wait *wait, uint64_t now)
{
    blame_holds(lock, now);
    charge_wait(lock, wait, now);
    vec_deinit(&wait->blames);
    for (size_t at = lock->waits.count; at--;)
        if (lock->waits.items[at] == wait)
            vec_remove_unordered(&lock->waits, at);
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
    vec_for_each (wait, &lock->waits)
        charge_wait(lock, *wait, now);
    vec_for_each (hold, &lock->holds)
        charge_hold(lock, hold, now);
}
