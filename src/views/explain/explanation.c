#include "views/explain/explanation.h"

#include "base/map.h"
#include "report/paths/sample_path.h"
#include "symbols/locate.h"

/* Each is a weight of the paths. */
enum rank {
    RANK_WORKING,   /* it ran, was held up by a disk or a lock, or slept between other waits */
    RANK_NAPPING,   /* it woke, and slept again */
    RANK_WOKEN,     /* it had a little to do */
    RANK_STILL,     /* it stayed in one wait */
    RANK_DEPENDENT, /* it waited for another thread or a child */
    RANK_COUNT,
};

_Static_assert((int)RANK_COUNT <= (int)PATH_METRICS, "a path needs a weight for each rank");

enum {
    NOTABLE_PART = 20, /* one part in this many of a thread's time */
    PATH_LIMIT = 100000,
};

struct place {
    enum activity activity;
    path_id path;
    uint64_t time; /* these two in a thread's own table */
    bool is_spare;
    size_t threads[RANK_COUNT]; /* in the table of main places */
};

struct thread_record {
    uint64_t time[ACTIVITY_COUNT];
    uint64_t spare_time; /* which is not in `time` */
    size_t waits;
    struct map places;
};

struct explainer {
    struct sink sink;
    struct path_tree paths[ACTIVITY_COUNT];
    VEC(struct thread_record) threads; /* by index */
    /* Of the threads that have been ranked. */
    uint64_t time[RANK_COUNT][ACTIVITY_COUNT];
    size_t thread_count[RANK_COUNT];
    struct map main_places;
};

static struct place *place_in(struct map *places, enum activity activity, path_id path)
{
    uint64_t key = (uint64_t)path * ACTIVITY_COUNT + activity;
    struct place *place = map_get(places, key);
    if (!place) {
        place = xmemdup(&(struct place){activity, path}, sizeof *place);
        map_put(places, key, place);
    }
    return place;
}

static uint64_t sum(const uint64_t time[ACTIVITY_COUNT])
{
    uint64_t total = 0;
    for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
        total += time[activity];
    return total;
}

static enum rank rank_of(const struct thread_record *thread)
{
    const uint64_t *time = thread->time;
    uint64_t whole = sum(time), notable = (whole + thread->spare_time) / NOTABLE_PART;
    if (whole <= notable)
        return RANK_DEPENDENT;
    uint64_t work = time[ACTIVITY_USER] + time[ACTIVITY_KERNEL] + time[ACTIVITY_UNSAMPLED_CPU] +
                    time[ACTIVITY_DISK] + time[ACTIVITY_LOCK];
    /* A crowd that wakes at once queues for long, and does little. */
    work += min_u64(time[ACTIVITY_RUN_QUEUE], 4 * work);
    uint64_t sleep = time[ACTIVITY_SLEEP];
    uint64_t awake = whole - sleep - time[ACTIVITY_RUN_QUEUE] - time[ACTIVITY_UNSEEN];
    if (work > notable || (sleep > notable && awake > notable))
        return RANK_WORKING;
    if (time[ACTIVITY_CHILD] + time[ACTIVITY_THREAD] > whole / 2 && work <= notable / NOTABLE_PART)
        return RANK_DEPENDENT;
    if (thread->waits <= 1)
        return RANK_STILL;
    return sleep > notable ? RANK_NAPPING : RANK_WOKEN;
}

static void fold_thread(struct explainer *explainer, struct thread_record *thread)
{
    enum rank rank = rank_of(thread);
    const struct place *largest = NULL;
    map_for_each (entry, &thread->places) {
        const struct place *place = entry->value;
        enum rank its_rank = place->is_spare ? RANK_DEPENDENT : rank;
        path_add(&explainer->paths[place->activity], place->path, its_rank, place->time);
        explainer->time[its_rank][place->activity] += place->time;
        largest = largest && largest->time >= place->time ? largest : place;
    }
    if (largest) {
        explainer->thread_count[rank]++;
        place_in(&explainer->main_places, largest->activity, largest->path)->threads[rank]++;
    }
    map_deinit_and_free(&thread->places);
    *thread = (struct thread_record){0};
}

/* Go hands its threads round, so one may work at times and be spare in between. */
static bool is_spare(const struct sample *sample)
{
    for (size_t i = 0; i < sample->frame_count; i++) {
        const char *name = sample->frames[i]->label;
        if (strncmp(name, "runtime.", strlen("runtime.")) != 0)
            return false;
        if (strcmp(name, "runtime.notesleep") == 0 || strcmp(name, "runtime.sysmon") == 0)
            return true;
    }
    return false;
}

static void accept(struct sink *sink, const struct event *event)
{
    struct explainer *explainer = CONTAINER_OF(sink, struct explainer, sink);
    struct thread_record *thread = vec_slot(&explainer->threads, event->thread->index);
    if (event->type == EVENT_THREAD_END) {
        fold_thread(explainer, thread);
    } else if (event->type == EVENT_SAMPLE) {
        const struct sample *sample = event->sample;
        path_id path = path_extend_by_sample(&explainer->paths[sample->activity], PATH_ROOT, event);
        struct place *place = place_in(&thread->places, sample->activity, path);
        place->time += sample->duration;
        place->is_spare = is_spare(sample);
        *(place->is_spare ? &thread->spare_time : &thread->time[sample->activity]) +=
            sample->duration;
        thread->waits += sample->syscall != NULL;
    }
}

static void explainer_init(struct explainer *explainer)
{
    *explainer = (struct explainer){.sink = {accept}};
    for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
        path_tree_init(&explainer->paths[activity], PATH_LIMIT);
}

static void explainer_deinit(struct explainer *explainer)
{
    for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
        path_tree_deinit(&explainer->paths[activity]);
    vec_for_each (thread, &explainer->threads)
        map_deinit_and_free(&thread->places);
    vec_deinit(&explainer->threads);
    map_deinit_and_free(&explainer->main_places);
}

struct explainer *explainer_create(void)
{
    struct explainer *explainer = NEW(struct explainer);
    explainer_init(explainer);
    return explainer;
}

void explainer_destroy(struct explainer *explainer)
{
    explainer_deinit(explainer);
    free(explainer);
}

struct sink *explainer_sink(struct explainer *explainer)
{
    return &explainer->sink;
}

static int compare_shares(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return compare_u64(b->time, a->time);
}

static void list_shares(const struct explainer *explainer, unsigned ranks,
                        struct explanation *explanation)
{
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        struct share share = {.activity = activity};
        for (unsigned rank = 0; rank < ranks; rank++)
            share.time += explainer->time[rank][activity];
        if (!share.time)
            continue;
        share.culprits = culprits_of(&explainer->paths[activity], (1U << ranks) - 1);
        explanation->shares[explanation->share_count++] = share;
    }
    qsort(explanation->shares, explanation->share_count, sizeof(struct share), compare_shares);
}

/* A thread that sleeps is the likeliest of them to be at fault, however few there are. */
static int compare_groups(const void *left, const void *right)
{
    const struct idle_group *a = left, *b = right;
    int sleeps = (b->activity == ACTIVITY_SLEEP) - (a->activity == ACTIVITY_SLEEP);
    return sleeps ? sleeps : compare_u64(b->threads, a->threads);
}

static void list_idle_groups(const struct explainer *explainer, unsigned ranks,
                             struct explanation *explanation)
{
    VEC(struct idle_group) groups = {0};
    map_for_each (entry, &explainer->main_places) {
        const struct place *place = entry->value;
        struct idle_group group = {.activity = place->activity};
        for (unsigned rank = ranks; rank < RANK_COUNT; rank++)
            group.threads += place->threads[rank];
        if (!group.threads)
            continue;
        group.place = culprit_of(&explainer->paths[place->activity], place->path);
        explanation->idle_threads += group.threads;
        if (group.place.frame_count)
            vec_push(&groups, group);
    }
    vec_sort(&groups, compare_groups);
    vec_for_each (group, &groups)
        if (explanation->idle_group_count < MOST_IDLE_GROUPS)
            explanation->idle_groups[explanation->idle_group_count++] = *group;
    vec_deinit(&groups);
}

void explainer_conclude(struct explainer *explainer, uint64_t elapsed,
                        struct explanation *explanation)
{
    vec_for_each (thread, &explainer->threads)
        fold_thread(explainer, thread);
    *explanation = (struct explanation){.elapsed = elapsed};
    unsigned ranks = 0;
    for (; ranks < RANK_COUNT && explanation->thread_time < elapsed / 2; ranks++) {
        explanation->thread_time += sum(explainer->time[ranks]);
        explanation->threads += explainer->thread_count[ranks];
    }
    list_shares(explainer, ranks, explanation);
    list_idle_groups(explainer, ranks, explanation);
    explainer_deinit(explainer);
    explainer_init(explainer);
}
