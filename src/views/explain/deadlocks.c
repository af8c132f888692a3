#include "views/explain/deadlocks.h"

#include "base/clock.h"
#include "base/map.h"

#include <sys/wait.h>

/* Holders are read one by one, so a lock that is changing hands may seem to close a cycle. */
#define SHORTEST_CYCLE (20 * NS_PER_MS)
#define SHORTEST_JAM (200 * NS_PER_MS)
#define LONG_JAM (2 * NS_PER_SECOND)

enum {
    PATH_LIMIT = 100000,
    LAST_PASSED = 0, /* a path's weight: when a wait there last came to an end */
};

struct waiter {
    struct jammed_thread thread;
    path_id path;
    uint64_t time; /* for that lock, with no other wait between */
    uint64_t unbroken_time;
    uint64_t first_seen;
    bool goes_on;
    size_t walk;
};

struct deadlock_finder {
    struct sink sink;
    struct path_tree paths;
    struct map threads; /* by tid */
    VEC(struct waiter) tasks;
};

static void extend_wait(struct deadlock_finder *finder, struct waiter *waiter,
                        const struct event *event)
{
    const struct sample *sample = event->sample;
    path_id path = culprit_path(&finder->paths, event);
    if (path != waiter->path || sample->lock.address != waiter->thread.lock.address)
        *waiter = (struct waiter){.path = path};
    if (!waiter->goes_on) {
        waiter->unbroken_time = 0;
        waiter->first_seen = sample->task ? excess(event->time, sample->duration) : event->time;
    }
    waiter->thread =
        (struct jammed_thread){event->thread->pid,
                               event->thread->tid,
                               sample->task,
                               sample->lock,
                               sample->activity != ACTIVITY_LOCK && sample->lock.holder,
                               sample->activity != ACTIVITY_LOCK && !sample->lock.holder};
    waiter->time += sample->duration;
    waiter->unbroken_time += sample->duration;
    waiter->goes_on = sample->goes_on;
    uint64_t *passed = &finder->paths.paths.items[path].weights[LAST_PASSED];
    *passed = sample->goes_on ? *passed : max_u64(*passed, event->time);
}

/* A lock, a join, or something else that another thread owes it. */
static bool may_jam(const struct sample *sample)
{
    return sample->activity == ACTIVITY_LOCK || sample->lock.holder || sample->lock.name;
}

static void take_sample(struct deadlock_finder *finder, const struct event *event)
{
    const struct sample *sample = event->sample;
    uint64_t tid = (uint64_t)event->thread->tid;
    struct waiter *waiter = map_get(&finder->threads, tid);
    if (may_jam(sample)) {
        if (!waiter)
            map_put(&finder->threads, tid, waiter = NEW(struct waiter));
        extend_wait(finder, waiter, event);
    } else if (sample->syscall) {
        free(map_remove(&finder->threads, tid));
    }
}

static void accept(struct sink *sink, const struct event *event)
{
    struct deadlock_finder *finder = CONTAINER_OF(sink, struct deadlock_finder, sink);
    if (event->type == EVENT_SAMPLE) {
        take_sample(finder, event);
    } else if (event->type == EVENT_TASK_SAMPLE && may_jam(event->sample)) {
        struct waiter waiter = {0};
        extend_wait(finder, &waiter, event);
        if (waiter.goes_on)
            vec_push(&finder->tasks, waiter);
    } else if (event->type == EVENT_THREAD_END) {
        const struct waiter *waiter = map_get(&finder->threads, (uint64_t)event->thread->tid);
        /* A user who has waited long enough kills the process. */
        bool has_finished = event->end.fate != THREAD_DETACHED && !WIFSIGNALED(event->end.status);
        if (waiter && (has_finished || waiter->time < SHORTEST_CYCLE))
            free(map_remove(&finder->threads, (uint64_t)event->thread->tid));
    }
}

struct deadlock_finder *deadlock_finder_create(void)
{
    struct deadlock_finder *finder = NEW(struct deadlock_finder);
    finder->sink.accept = accept;
    path_tree_init(&finder->paths, PATH_LIMIT);
    return finder;
}

void deadlock_finder_destroy(struct deadlock_finder *finder)
{
    path_tree_deinit(&finder->paths);
    map_deinit_and_free(&finder->threads);
    vec_deinit(&finder->tasks);
    free(finder);
}

struct sink *deadlock_finder_sink(struct deadlock_finder *finder)
{
    return &finder->sink;
}

static void add_to_jam(struct jam *jam, const struct deadlock_finder *finder,
                       const struct waiter *waiter)
{
    vec_push(&jam->threads, waiter->thread);
    vec_last(&jam->threads).place = culprit_of(&finder->paths, waiter->path);
    vec_last(&jam->threads).place.time = waiter->time;
}

static bool waits_for_ever(const struct waiter *waiter)
{
    return waiter->goes_on && !waiter->thread.lock.has_timeout;
}

static struct waiter *blocker_of(const struct deadlock_finder *finder, const struct waiter *waiter)
{
    const struct awaited_lock *lock = &waiter->thread.lock;
    struct waiter *holder = map_get(&finder->threads, (uint64_t)lock->holder);
    bool is_passed_on = holder && holder != waiter && holder->thread.lock.address == lock->address;
    return waits_for_ever(waiter) && waiter->time >= SHORTEST_CYCLE && !is_passed_on ? holder
                                                                                     : NULL;
}

/* Each waits for at most one, so a walk that meets its own trail has found a cycle. */
static const struct waiter *find_cycle(const struct deadlock_finder *finder)
{
    size_t walk = 0;
    map_for_each (entry, &finder->threads)
        ((struct waiter *)entry->value)->walk = 0;
    map_for_each (entry, &finder->threads) {
        struct waiter *waiter = entry->value;
        for (walk++; waiter && !waiter->walk; waiter = blocker_of(finder, waiter))
            waiter->walk = walk;
        if (waiter && waiter->walk == walk)
            return waiter;
    }
    return NULL;
}

/* From its lowest id, so that it reads the same each time. */
static void list_cycle(struct jam *jam, const struct deadlock_finder *finder,
                       const struct waiter *member)
{
    const struct waiter *first = member;
    for (const struct waiter *at = blocker_of(finder, member); at != member;
         at = blocker_of(finder, at))
        first = at->thread.tid < first->thread.tid ? at : first;
    member = first;
    do {
        add_to_jam(jam, finder, member);
        member = blocker_of(finder, member);
    } while (member != first);
    jam->kind = JAM_CYCLE;
}

/* A server's main function may wait so for the order to shut down. */
static bool is_in_main(struct culprit place)
{
    const char *name = place.frame_count ? place.frames[culprit_own_index(&place)]->name : "";
    const char *last = strrchr(name, strchr(name, ':') ? ':' : '.');
    return strcmp(last ? last + 1 : name, "main") == 0 || strcmp(name, "<module>") == 0;
}

static void add_if_stuck(struct jam *jam, const struct deadlock_finder *finder,
                         const struct waiter *waiter, uint64_t least, bool is_quiet)
{
    const struct jammed_thread *thread = &waiter->thread;
    /* A goroutine's lock has no address, so a long queue is told by those who leave it. */
    uint64_t passed = finder->paths.paths.items[waiter->path].weights[LAST_PASSED];
    if (!waits_for_ever(waiter) || thread->lock.holder || waiter->unbroken_time < least ||
        passed > waiter->first_seen || (thread->is_owed && !is_quiet))
        return;
    if (thread->is_owed && is_in_main(culprit_of(&finder->paths, waiter->path)))
        return;
    add_to_jam(jam, finder, waiter);
    const struct jammed_thread *first = jam->threads.items;
    bool is_other = !thread->lock.address ? vec_last(&jam->threads).place.path != first->place.path
                                          : thread->lock.address != first->lock.address;
    if (jam->kind != JAM_CROSSED)
        jam->kind = is_other && thread->pid == first->pid ? JAM_CROSSED : JAM_STUCK;
}

static int compare_ids(const void *left, const void *right)
{
    const struct jammed_thread *a = left, *b = right;
    return a->tid != b->tid ? a->tid - b->tid : compare_u64(a->task, b->task);
}

struct jam deadlock_finder_conclude(struct deadlock_finder *finder, uint64_t elapsed, bool is_quiet)
{
    struct jam jam = {0};
    const struct waiter *member = find_cycle(finder);
    uint64_t least = max_u64(min_u64(elapsed / 2, LONG_JAM), SHORTEST_JAM);
    if (member) {
        list_cycle(&jam, finder, member);
        jam.is_certain = true;
    } else {
        map_for_each (entry, &finder->threads)
            add_if_stuck(&jam, finder, entry->value, least, is_quiet);
        vec_for_each (task, &finder->tasks)
            add_if_stuck(&jam, finder, task, least, is_quiet);
        vec_sort(&jam.threads, compare_ids);
    }
    finder->tasks.count = 0;
    return jam;
}

void jam_deinit(struct jam *jam)
{
    vec_deinit(&jam->threads);
}
