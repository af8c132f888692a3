#include "views/explain/culprits.h"

#include "base/map.h"
#include "model/sample.h"
#include "report/paths/sample_path.h"
#include "symbols/locate.h"

enum {
    OWN_FRAMES = 3,
    /* In a static program, the C library's frames before a syscall look like the program's own. */
    STATIC_OWN_FRAMES = 6,
    /* Past this depth, the library is where the work is done, and its last function is news. */
    SHALLOW_CALL = 5,
};

/* One function of a stack, which may be inlined. */
struct step {
    const struct path_frame *frame;
    struct source_frame source;
    bool is_own;
};

typedef VEC(struct step) step_list;

/* `starts` ends with NULL. */
static bool starts_with_any(const char *text, const char *const *starts)
{
    for (; *starts; starts++)
        if (strncmp(text, *starts, strlen(*starts)) == 0)
            return true;
    return false;
}

/* A package's path ends at the first dot or slash, unless it begins with a host's name. */
static bool is_in_go_library(const char *name)
{
    static const char packages[] =
        " archive bufio bytes compress container context crypto database encoding errors fmt hash"
        " html image internal io log maps math mime net os path reflect regexp runtime slices sort"
        " strconv strings sync syscall text time unicode vendor golang google ";
    AUTO_FREE char *word = xasprintf(" %.*s ", (int)strcspn(name, "./"), name);
    return strstr(packages, word) || !strchr(name, '.');
}

/* The C library's private names give it away in a static program. */
static bool is_library_name(const char *name, enum language language)
{
    static const char *const starts[] = {
        "__",      "std::",       "core::",  "alloc::", "hashbrown::",
        "tokio::", "parking_lot", "boost::", "absl::",  NULL};
    if (language != LANGUAGE_NATIVE)
        return language == LANGUAGE_GO && is_in_go_library(name);
    return strcmp(name, "_start") == 0 || starts_with_any(name + strspn(name, "<&"), starts);
}

/* A function of JavaScript that has no file is built in. */
static bool is_library_file(const char *file, enum language language)
{
    static const char *const folders[] = {
        "/rustc/",   "/rust/deps/",      "/.cargo/registry/", "/usr/include/",     "/include/c++/",
        "/pkg/mod/", "library/std/src/", "library/core/src/", "library/alloc/src/"};
    for (size_t i = 0; file && i < COUNT_OF(folders); i++)
        if (strstr(file, folders[i]))
            return true;
    return !file && language == LANGUAGE_JAVASCRIPT;
}

bool frame_is_own(const struct path_frame *frame)
{
    return frame->kind == FRAME_USER && !is_library_name(frame->name, frame->language);
}

static const char collector_name[] = "the garbage collector";

/* Its threads have none of the program's frames, and its many functions are no news. */
static bool is_collecting(const struct sample *sample)
{
    static const char *const entries[] = {/* HotSpot's, Go's and V8's */
                                          "GangWorker::",
                                          "WorkerThread::run",
                                          "ConcurrentGCThread::run",
                                          "VM_G1",
                                          "VM_GenCollect",
                                          "VM_Serial",
                                          "VM_Parallel",
                                          "runtime.gcBgMarkWorker",
                                          "runtime.bgsweep",
                                          "v8::internal::ScavengerCollector::JobTask",
                                          "v8::internal::ConcurrentMarking::",
                                          "v8::internal::Sweeper::",
                                          NULL};
    bool has_entry = false;
    for (size_t i = 0; activity_is_on_cpu(sample->activity) && i < sample->frame_count; i++) {
        if (location_is_source_only(sample->frames[i]))
            return false;
        has_entry |= starts_with_any(sample->frames[i]->label, entries);
    }
    return has_entry;
}

bool culprit_is_collector(const struct culprit *culprit)
{
    return culprit->frame_count && strcmp(culprit->frames[0]->name, collector_name) == 0;
}

path_id culprit_path(struct path_tree *tree, const struct event *event)
{
    const struct sample *sample = event->sample;
    if (is_collecting(sample))
        return path_extend(tree, PATH_ROOT, path_frame_named(FRAME_LIBRARY, collector_name, NULL));
    const char *subject = sample->lock.name ? sample->lock.name : sample->peer;
    path_id path = path_extend_by_sample(tree, PATH_ROOT, event);
    return subject ? path_extend(tree, path, path_frame_named(FRAME_WAIT, subject, NULL)) : path;
}

static void add_steps(step_list *steps, const struct path_frame *frame)
{
    size_t count = 0;
    const struct source_frame *sources =
        frame->location && (frame->kind == FRAME_USER || frame->language)
            ? location_source(frame->location, &count)
            : NULL;
    if (!count)
        vec_push(steps, (struct step){frame, {.label = frame->name}});
    for (size_t i = 0; i < count; i++)
        vec_push(steps, (struct step){frame, sources[i],
                                      frame->kind == FRAME_USER &&
                                          !is_library_name(sources[i].label, frame->language) &&
                                          !is_library_file(sources[i].file, frame->language)});
}

/*
 * Under a language's frames, the executable is only its runtime. If all of them are a library's, as
 * in an installed tool, that library is the program.
 */
static void prefer_language(step_list *steps)
{
    bool has_language = false, has_own = false;
    vec_for_each (step, steps) {
        has_language |= step->frame->language != LANGUAGE_NATIVE;
        has_own |= step->frame->language && step->is_own;
    }
    vec_for_each (step, steps)
        if (has_language)
            step->is_own = step->frame->language && (step->is_own || !has_own);
}

/* A culprit is built innermost first. */
static void add(struct culprit *culprit, const struct path_frame *frame)
{
    if (culprit->frame_count < CULPRIT_FRAMES)
        culprit->frames[culprit->frame_count++] = frame;
}

static void add_step(struct culprit *culprit, const struct step *step, bool calls_out)
{
    const struct path_frame *frame = step->frame;
    struct path_frame shown = {
        .kind = step->is_own                ? FRAME_USER
                : frame->kind == FRAME_USER ? FRAME_LIBRARY
                                            : frame->kind,
        .language = frame->language,
        .name = step->source.label,
        .object = frame->object,
    };
    if (calls_out) {
        shown.file = step->source.file;
        shown.line = step->source.line;
        shown.location = shown.file || !frame->object ? NULL : frame->location;
    }
    add(culprit, path_frame_like(shown));
}

static void add_program(struct culprit *culprit, const step_list *list)
{
    const struct step *steps = list->items;
    size_t own = 0;
    while (own < list->count && !steps[own].is_own)
        own++;
    if (own == list->count) {
        for (size_t i = 0; i < list->count && culprit->frame_count < STATIC_OWN_FRAMES; i++)
            add_step(culprit, &steps[i], false);
        return;
    }
    if (own > SHALLOW_CALL) {
        add_step(culprit, steps, false);
        add(culprit, path_frame_named(FRAME_GROUP, "...", NULL));
    }
    if (own)
        add_step(culprit, &steps[own - 1], false);
    bool calls_out = culprit->frame_count > 0;
    size_t limit = culprit->frame_count + (calls_out && !own ? STATIC_OWN_FRAMES : OWN_FRAMES);
    for (size_t i = own; i < list->count && steps[i].is_own && culprit->frame_count < limit; i++) {
        add_step(culprit, &steps[i], calls_out && i == own);
        if (strcmp(steps[i].source.label, "main") == 0)
            break;
    }
}

struct culprit culprit_of(const struct path_tree *tree, path_id path)
{
    const struct path *paths = tree->paths.items, *at = &paths[path];
    struct culprit reversed = {0}, culprit = {.path = path};
    if (at->frame && at->frame->kind == FRAME_WAIT) {
        culprit.subject = at->frame->name;
        at = &paths[at->parent];
    }
    if (at->frame && at->frame->kind == FRAME_SYSCALL) {
        add(&reversed, at->frame);
        at = &paths[at->parent];
    }
    step_list steps = {0};
    for (; at->frame && at->frame->kind != FRAME_GROUP; at = &paths[at->parent])
        add_steps(&steps, at->frame);
    prefer_language(&steps);
    add_program(&reversed, &steps);
    vec_deinit(&steps);
    while (reversed.frame_count)
        add(&culprit, reversed.frames[--reversed.frame_count]);
    return culprit;
}

size_t culprit_own_index(const struct culprit *culprit)
{
    size_t last = excess(culprit->frame_count, 1);
    for (size_t i = culprit->frame_count; i-- > 0;)
        if (culprit->frames[i]->kind == FRAME_USER)
            return i;
    return last && culprit->frames[last]->kind == FRAME_SYSCALL ? last - 1 : last;
}

/* Paths that have one thing in common. */
struct tally {
    struct culprit culprit; /* with the time of them all */
    uint64_t heaviest;
};

/* The keys are addresses, so ties go by the order of arrival, which is the same in a replay. */
struct tallies {
    struct map by_key;
    VEC(struct tally *) in_order;
};

static void tallies_deinit(struct tallies *tallies)
{
    map_deinit_and_free(&tallies->by_key);
    vec_deinit(&tallies->in_order);
}

static void count_in(struct tallies *tallies, uint64_t key, const struct culprit *culprit)
{
    struct tally *tally = map_get(&tallies->by_key, key);
    if (!tally) {
        map_put(&tallies->by_key, key, tally = NEW(struct tally));
        vec_push(&tallies->in_order, tally);
    }
    uint64_t time = tally->culprit.time + culprit->time;
    if (culprit->time > tally->heaviest)
        *tally = (struct tally){*culprit, culprit->time};
    tally->culprit.time = time;
}

static void rank(struct culprit_list *list, const struct culprit *culprit)
{
    size_t at = list->count;
    for (; at && list->items[at - 1].time < culprit->time; at--)
        if (at < MOST_CULPRITS)
            list->items[at] = list->items[at - 1];
    if (at < MOST_CULPRITS)
        list->items[at] = *culprit;
    list->count = min_u64(list->count + 1, MOST_CULPRITS);
}

static uint64_t function_key(const struct culprit *culprit)
{
    return culprit->frame_count ? (uintptr_t)culprit->frames[culprit_own_index(culprit)]->name : 0;
}

struct culprit_list culprits_among(const struct path_tree *tree, const struct path_time *times,
                                   size_t count)
{
    CLEANUP(tallies_deinit) struct tallies by_frames = {0};
    CLEANUP(tallies_deinit) struct tallies by_function = {0};
    for (size_t i = 0; i < count; i++) {
        struct culprit culprit = culprit_of(tree, times[i].path);
        culprit.time = times[i].time;
        uint64_t key = hash_bytes(culprit.frames, sizeof culprit.frames);
        count_in(&by_frames, key ^ (uintptr_t)culprit.subject, &culprit);
    }
    struct culprit_list list = {0};
    vec_for_each (tally, &by_frames.in_order) {
        const struct culprit *culprit = &(*tally)->culprit;
        rank(&list, culprit);
        if (culprit->frame_count)
            count_in(&by_function, function_key(culprit), culprit);
    }
    vec_for_each (tally, &by_function.in_order) {
        const struct culprit *culprit = &(*tally)->culprit;
        const struct path_frame *frame = culprit->frames[culprit_own_index(culprit)];
        list.lead = culprit->time > list.lead.time ? *culprit : list.lead;
        if (frame->kind == FRAME_USER && frame->language && culprit->time > list.own_lead.time)
            list.own_lead = *culprit;
    }
    return list;
}

struct culprit_list culprits_of(const struct path_tree *tree, unsigned metrics)
{
    VEC(struct path_time) times = {0};
    for (path_id id = 0; id < tree->paths.count; id++) {
        uint64_t time = 0;
        for (unsigned metric = 0; metric < PATH_METRICS; metric++)
            time += metrics & 1U << metric ? tree->paths.items[id].weights[metric] : 0;
        if (time)
            vec_push(&times, (struct path_time){id, time});
    }
    struct culprit_list list = culprits_among(tree, times.items, times.count);
    vec_deinit(&times);
    return list;
}
