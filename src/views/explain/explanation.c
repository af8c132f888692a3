#include "views/explain/explanation.h"

#include "base/map.h"

/* Each is a weight of the paths. */
enum rank {
    RANK_WORKING,   /* it ran, was held up by a disk or a lock, or waited in the midst of work */
    RANK_NAPPING,   /* it woke, and slept again */
    RANK_WOKEN,     /* it had a little to do */
    RANK_STILL,     /* it stayed in one wait, or had next to no work */
    RANK_DEPENDENT, /* it waited for another thread or a child, or slept throughout */
    RANK_COUNT,
};

_Static_assert((int)RANK_COUNT <= (int)PATH_METRICS, "a path needs a weight for each rank");

enum {
    NOTABLE_PART = 20, /* one part in this many of a thread's time */
    PATH_LIMIT = 100000,
};

/* What a piece of time means for the work. */
enum role {
    ROLE_DELAY,
    ROLE_DEPENDENT, /* the delay is another thread's */
    ROLE_AWAITING,  /* there is no work */
    ROLE_SPARE,     /* the runtime keeps the thread for itself */
    ROLE_COUNT,
};

struct place {
    enum activity activity;
    path_id path;
    bool awaits_work;
    uint64_t time;              /* in a thread's own table */
    size_t threads[RANK_COUNT]; /* in the table of main places */
};

struct process_record {
    bool has_language, has_children;
    size_t threads;
};

struct thread_record {
    struct process_record *process; /* NULL for a free slot */
    pid_t tid;
    uint64_t blame; /* how long others waited for its locks */
    size_t waits;
    bool polls;   /* for work */
    bool is_loop; /* it runs JavaScript, as the main thread */
    struct map places;
};

/* What is known once threads have been ranked. */
struct totals {
    struct path_tree paths[ACTIVITY_COUNT];
    uint64_t time[RANK_COUNT][ACTIVITY_COUNT];
    uint64_t awaiting_time[RANK_COUNT];
    size_t thread_count[RANK_COUNT];
    bool has_tasks[RANK_COUNT], has_loop[RANK_COUNT];
    struct map main_places;
    struct lock_holder holder;
    uint64_t began; /* of the earliest wait of a goroutine; or 0 */
};

struct explainer {
    struct sink sink;
    VEC(struct thread_record) threads; /* by index */
    struct map by_tid;                 /* to the `struct thread` */
    struct map processes;              /* by pid */
    struct totals totals;
};

static struct place *place_in(struct map *places, struct place model)
{
    uint64_t key =
        ((uint64_t)model.path * ACTIVITY_COUNT + model.activity) << 1 | model.awaits_work;
    struct place *place = map_get(places, key);
    if (!place) {
        place = NEW(struct place);
        *place = (struct place){model.activity, model.path, model.awaits_work};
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

/* Whose code a stack has, in a language other than C's. */
struct authors {
    bool has_language, has_library, has_own;
};

static struct authors authors_of(const struct path_tree *tree, path_id id)
{
    struct authors authors = {0};
    for (const struct path *path = &tree->paths.items[id]; path->frame;
         path = &tree->paths.items[path->parent]) {
        const struct path_frame *frame = path->frame;
        if (!frame->language)
            continue;
        authors.has_language = true;
        authors.has_own |= frame_is_own(frame);
        authors.has_library |= frame->language != LANGUAGE_GO ||
                               (strncmp(frame->name, "runtime", strlen("runtime")) != 0 &&
                                !strstr(frame->name, "/runtime/") && strchr(frame->name, '.'));
    }
    return authors;
}

/* A runtime has threads for its compiler, its collector and its timers, and pools for its library.
 */
static bool is_spare(const struct totals *totals, const struct place *place)
{
    enum activity activity = place->activity;
    struct authors authors = authors_of(&totals->paths[activity], place->path);
    if (activity_is_on_cpu(activity) || activity == ACTIVITY_DISK || authors.has_own)
        return false;
    bool is_schedulers = authors.has_language && !authors.has_library;
    return is_schedulers || activity == ACTIVITY_THREAD || activity == ACTIVITY_UNSEEN ||
           ((activity == ACTIVITY_SLEEP || activity == ACTIVITY_LOCK) && !authors.has_language);
}

static enum role role_of(const struct totals *totals, const struct thread_record *thread,
                         const struct place *place)
{
    if (thread->process->has_language && is_spare(totals, place))
        return ROLE_SPARE;
    if (place->awaits_work)
        return ROLE_AWAITING;
    /* No other thread can take over from an event loop. */
    return place->activity == ACTIVITY_THREAD && !thread->is_loop ? ROLE_DEPENDENT : ROLE_DELAY;
}

/* One thread's time. */
struct timesheet {
    uint64_t by_role[ROLE_COUNT];
    uint64_t delays[ACTIVITY_COUNT];
    uint64_t whole;
};

static enum rank rank_of(const struct thread_record *thread, const struct timesheet *sheet)
{
    const uint64_t *time = sheet->delays;
    uint64_t notable = sheet->whole / NOTABLE_PART, awaiting = sheet->by_role[ROLE_AWAITING];
    uint64_t work = time[ACTIVITY_USER] + time[ACTIVITY_KERNEL] + time[ACTIVITY_UNSAMPLED_CPU] +
                    time[ACTIVITY_DISK] + time[ACTIVITY_LOCK];
    /* A crowd that wakes at once queues for long, and does little. */
    work += min_u64(time[ACTIVITY_RUN_QUEUE], 4 * work);
    uint64_t sleep = time[ACTIVITY_SLEEP];
    uint64_t seen = sheet->by_role[ROLE_DELAY] - time[ACTIVITY_RUN_QUEUE] - time[ACTIVITY_UNSEEN];
    bool takes_turns = awaiting + sheet->by_role[ROLE_DEPENDENT] > notable && thread->waits > 1;
    if (work > notable || thread->blame > notable || (seen > notable && takes_turns) ||
        (sleep > notable && seen - sleep > notable))
        return RANK_WORKING;
    if (seen <= notable)
        return awaiting > notable ? RANK_STILL : RANK_DEPENDENT;
    if (thread->waits <= 1)
        return time[ACTIVITY_CHILD] + sleep > sheet->whole / 2 ? RANK_DEPENDENT : RANK_STILL;
    return sleep > notable ? RANK_NAPPING : RANK_WOKEN;
}

static void add_time(struct totals *totals, const struct place *place, enum rank rank)
{
    path_add(&totals->paths[place->activity], place->path, rank, place->time);
    totals->time[rank][place->activity] += place->time;
}

static struct timesheet timesheet_of(const struct totals *totals,
                                     const struct thread_record *thread)
{
    struct timesheet sheet = {0};
    map_for_each (entry, &thread->places) {
        const struct place *place = entry->value;
        enum role role = role_of(totals, thread, place);
        sheet.by_role[role] += place->time;
        sheet.delays[place->activity] += role == ROLE_DELAY ? place->time : 0;
        sheet.whole += place->time;
    }
    return sheet;
}

static void note_holder(struct totals *totals, const struct thread_record *thread)
{
    if (thread->blame <= totals->holder.blame)
        return;
    VEC(struct path_time) times = {0};
    struct lock_holder holder = {thread->blame};
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        times.count = 0;
        map_for_each (entry, &thread->places) {
            const struct place *place = entry->value;
            if (place->activity == activity && activity != ACTIVITY_LOCK &&
                activity != ACTIVITY_RUN_QUEUE)
                vec_push(&times, (struct path_time){place->path, place->time});
        }
        struct culprit lead =
            culprits_among(&totals->paths[activity], times.items, times.count).lead;
        if (lead.time > holder.place.time)
            holder = (struct lock_holder){thread->blame, activity, lead};
    }
    vec_deinit(&times);
    if (holder.place.time)
        totals->holder = holder;
}

static void fold_thread(struct totals *totals, struct thread_record *thread)
{
    if (!thread->places.count)
        return;
    struct timesheet sheet = timesheet_of(totals, thread);
    /* Children that are traced say more of that time than their parent can. */
    bool leaves_it_to_children =
        thread->process->has_children && sheet.delays[ACTIVITY_CHILD] > sheet.whole / 2;
    enum rank rank = leaves_it_to_children ? RANK_DEPENDENT : rank_of(thread, &sheet);
    /* A thread that has next to no work queues for a CPU only to find that it has none. */
    bool is_idle = rank >= RANK_STILL && sheet.by_role[ROLE_AWAITING];
    const struct place *largest = NULL;
    map_for_each (entry, &thread->places) {
        const struct place *place = entry->value;
        enum role role = role_of(totals, thread, place);
        if (role == ROLE_AWAITING || (is_idle && (place->activity == ACTIVITY_RUN_QUEUE ||
                                                  place->activity == ACTIVITY_UNSEEN)))
            totals->awaiting_time[rank] += place->time;
        else if (role != ROLE_SPARE)
            add_time(totals, place, role == ROLE_DEPENDENT ? RANK_DEPENDENT : rank);
        largest = largest && largest->time >= place->time ? largest : place;
    }
    if (largest) {
        totals->thread_count[rank]++;
        totals->has_loop[rank] |= thread->polls && sheet.by_role[ROLE_AWAITING];
        /* A runtime's own threads are counted, but where they wait is no news. */
        bool is_listed = role_of(totals, thread, largest) != ROLE_SPARE;
        place_in(&totals->main_places, is_listed ? *largest : (struct place){0})->threads[rank]++;
    }
    note_holder(totals, thread);
    map_deinit_and_free(&thread->places);
    thread->blame = thread->waits = 0;
}

/* Goroutines come and go too fast to be followed, so each wait is ranked by itself. */
static enum rank rank_of_task(const struct sample *sample, bool has_lasted)
{
    if (sample->awaits_work)
        return RANK_STILL;
    switch (sample->activity) {
    case ACTIVITY_LOCK:
        return RANK_WORKING;
    case ACTIVITY_THREAD:
        return RANK_DEPENDENT;
    case ACTIVITY_SLEEP:
        return has_lasted ? RANK_DEPENDENT : RANK_NAPPING;
    default:
        return has_lasted ? RANK_STILL : RANK_WOKEN;
    }
}

static void take_task(struct totals *totals, const struct event *event)
{
    const struct sample *sample = event->sample;
    struct path_tree *paths = &totals->paths[sample->activity];
    struct place place = {sample->activity, culprit_path(paths, event), .time = sample->duration};
    uint64_t began = excess(event->time, sample->duration);
    totals->began = totals->began ? min_u64(totals->began, began) : began;
    bool has_lasted = sample->goes_on && sample->duration > (event->time - totals->began) / 2;
    enum rank rank = rank_of_task(sample, has_lasted);
    if (sample->awaits_work) {
        totals->awaiting_time[rank] += place.time;
    } else if (authors_of(paths, place.path).has_own) {
        add_time(totals, &place, rank);
        totals->has_tasks[rank] = true;
        if (has_lasted && sample->activity != ACTIVITY_THREAD)
            place_in(&totals->main_places, place)->threads[rank]++;
    }
}

static void take_sample(struct explainer *explainer, struct thread_record *thread,
                        const struct event *event)
{
    const struct sample *sample = event->sample;
    path_id path = culprit_path(&explainer->totals.paths[sample->activity], event);
    place_in(&thread->places, (struct place){sample->activity, path, sample->awaits_work})->time +=
        sample->duration;
    thread->waits += sample->syscall != NULL;
    thread->polls |= sample->awaits_work && sample->syscall &&
                     (strstr(sample->syscall, "poll") || strstr(sample->syscall, "select"));
    for (size_t i = 0; i < sample->frame_count; i++) {
        enum language language = sample->frames[i]->language;
        thread->process->has_language |= language != LANGUAGE_NATIVE;
        thread->is_loop |= language == LANGUAGE_JAVASCRIPT && thread->tid == event->thread->pid;
    }
    const struct thread *holder = map_get(&explainer->by_tid, (uint64_t)sample->lock.holder);
    if (holder && sample->activity == ACTIVITY_LOCK)
        explainer->threads.items[holder->index].blame += sample->duration;
}

static void begin_thread(struct explainer *explainer, struct thread_record *record,
                         const struct thread *thread)
{
    struct process_record *process = map_get(&explainer->processes, (uint64_t)thread->pid);
    if (!process)
        map_put(&explainer->processes, (uint64_t)thread->pid, process = NEW(struct process_record));
    process->threads++;
    *record = (struct thread_record){process, thread->tid};
    map_put(&explainer->by_tid, (uint64_t)thread->tid, (void *)thread);
}

static void end_thread(struct explainer *explainer, struct thread_record *record, pid_t pid)
{
    fold_thread(&explainer->totals, record);
    map_remove(&explainer->by_tid, (uint64_t)record->tid);
    if (!--record->process->threads)
        free(map_remove(&explainer->processes, (uint64_t)pid));
    record->process = NULL;
}

static void accept(struct sink *sink, const struct event *event)
{
    struct explainer *explainer = CONTAINER_OF(sink, struct explainer, sink);
    const struct thread *thread = event->thread;
    struct thread_record *record = vec_slot(&explainer->threads, thread->index);
    if (!record->process)
        begin_thread(explainer, record, thread);
    if (event->type == EVENT_THREAD_END) {
        end_thread(explainer, record, thread->pid);
    } else if (event->type == EVENT_SAMPLE) {
        take_sample(explainer, record, event);
    } else if (event->type == EVENT_TASK_SAMPLE) {
        take_task(&explainer->totals, event);
    } else if (event->begin.parent && event->begin.parent->pid != thread->pid) {
        struct process_record *parent =
            map_get(&explainer->processes, (uint64_t)event->begin.parent->pid);
        if (parent)
            parent->has_children = true;
    }
}

static void totals_init(struct totals *totals)
{
    *totals = (struct totals){0};
    for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
        path_tree_init(&totals->paths[activity], PATH_LIMIT);
}

static void totals_deinit(struct totals *totals)
{
    for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
        path_tree_deinit(&totals->paths[activity]);
    map_deinit_and_free(&totals->main_places);
}

struct explainer *explainer_create(void)
{
    struct explainer *explainer = NEW(struct explainer);
    explainer->sink.accept = accept;
    totals_init(&explainer->totals);
    return explainer;
}

void explainer_destroy(struct explainer *explainer)
{
    totals_deinit(&explainer->totals);
    vec_for_each (thread, &explainer->threads)
        map_deinit_and_free(&thread->places);
    vec_deinit(&explainer->threads);
    map_deinit(&explainer->by_tid);
    map_deinit_and_free(&explainer->processes);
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

/* One long sleep is most often a timer's, so it counts only where nothing else delays the work. */
static unsigned ranks_shown(const struct explanation *explanation, enum activity activity,
                            unsigned ranks)
{
    return activity == ACTIVITY_SLEEP && explanation->only_sleeps ? RANK_COUNT : ranks;
}

static void list_shares(const struct totals *totals, unsigned all_ranks,
                        struct explanation *explanation)
{
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        unsigned ranks = ranks_shown(explanation, activity, all_ranks);
        struct share share = {.activity = activity};
        for (unsigned rank = 0; rank < ranks; rank++)
            share.time += totals->time[rank][activity];
        if (!share.time)
            continue;
        share.culprits = culprits_of(&totals->paths[activity], (1U << ranks) - 1);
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

static void list_idle_groups(const struct totals *totals, unsigned ranks,
                             struct explanation *explanation)
{
    VEC(struct idle_group) groups = {0};
    map_for_each (entry, &totals->main_places) {
        const struct place *place = entry->value;
        struct idle_group group = {.activity = place->activity, .awaits_work = place->awaits_work};
        for (unsigned rank = ranks_shown(explanation, place->activity, ranks); rank < RANK_COUNT;
             rank++)
            group.threads += place->threads[rank];
        if (!group.threads)
            continue;
        group.place = culprit_of(&totals->paths[place->activity], place->path);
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

/* Whether any thread does something that could end with its waking another. */
static bool is_quiet(const struct totals *totals, uint64_t elapsed)
{
    uint64_t busy = 0;
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        for (enum rank rank = 0; rank < RANK_COUNT; rank++)
            if (activity != ACTIVITY_LOCK && activity != ACTIVITY_THREAD &&
                activity != ACTIVITY_RUN_QUEUE && activity != ACTIVITY_UNSEEN &&
                activity != ACTIVITY_STOPPED &&
                (activity != ACTIVITY_SLEEP || rank != RANK_DEPENDENT))
                busy += totals->time[rank][activity];
    return busy < elapsed / NOTABLE_PART;
}

/* Waits for other threads are news only where nothing else happens. */
static bool needs_rank(const struct explanation *explanation, enum rank rank)
{
    uint64_t filled = explanation->thread_time + explanation->awaiting_time;
    return filled <= explanation->elapsed / (rank == RANK_DEPENDENT ? NOTABLE_PART : 2);
}

void explainer_conclude(struct explainer *explainer, uint64_t elapsed,
                        struct explanation *explanation)
{
    struct totals *totals = &explainer->totals;
    vec_for_each (thread, &explainer->threads)
        fold_thread(totals, thread);
    *explanation = (struct explanation){
        .elapsed = elapsed, .is_quiet = is_quiet(totals, elapsed), .holder = totals->holder};
    if (totals->time[RANK_DEPENDENT][ACTIVITY_SLEEP] > elapsed / 2)
        explanation->sleeper =
            culprits_of(&totals->paths[ACTIVITY_SLEEP], 1U << RANK_DEPENDENT).lead;
    unsigned ranks = 0;
    for (; ranks < RANK_COUNT && needs_rank(explanation, ranks); ranks++) {
        explanation->thread_time += sum(totals->time[ranks]);
        explanation->awaiting_time += totals->awaiting_time[ranks];
        explanation->threads += totals->thread_count[ranks];
        explanation->has_loop |= totals->has_loop[ranks];
        explanation->has_tasks |= totals->has_tasks[ranks];
    }
    explanation->only_sleeps = explanation->sleeper.time && ranks < RANK_COUNT &&
                               explanation->thread_time < elapsed / NOTABLE_PART;
    for (unsigned rank = ranks; explanation->only_sleeps && rank < RANK_COUNT; rank++)
        explanation->thread_time += totals->time[rank][ACTIVITY_SLEEP];
    list_shares(totals, ranks, explanation);
    list_idle_groups(totals, ranks, explanation);
    totals_deinit(totals);
    totals_init(totals);
}
