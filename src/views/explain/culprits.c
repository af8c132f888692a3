#include "views/explain/culprits.h"

#include "symbols/locate.h"

enum {
    OWN_FRAMES = 3,
    /* In a static program, the C library's frames before a syscall look like the program's own. */
    STATIC_OWN_FRAMES = 6,
    /* Past this depth, the library is where the work is done, and its last function is news. */
    SHALLOW_CALL = 5,
};

/* A culprit is built innermost first. */
static void add(struct culprit *culprit, const struct path_frame *frame)
{
    if (culprit->frame_count < CULPRIT_FRAMES)
        culprit->frames[culprit->frame_count++] = frame;
}

static const struct path_frame *function_of(const struct path_frame *frame)
{
    return path_frame_like((struct path_frame){.kind = frame->kind,
                                               .language = frame->language,
                                               .name = frame->name,
                                               .object = frame->object});
}

/* With the functions inlined there. */
static void add_own(struct culprit *culprit, const struct path_frame *frame, bool calls_out,
                    size_t limit)
{
    size_t count;
    const struct source_frame *sources = location_source(frame->location, &count);
    for (size_t i = 0; i < count && culprit->frame_count < limit; i++) {
        struct path_frame own = {.kind = FRAME_USER,
                                 .language = frame->language,
                                 .name = sources[i].label,
                                 .object = frame->object};
        if (calls_out && i == 0) {
            own.file = sources[i].file;
            own.line = sources[i].line;
            own.location = own.file ? NULL : frame->location;
        }
        add(culprit, path_frame_like(own));
    }
}

/* The C library's private names give it away in a static program. */
static bool is_own(const struct path *path)
{
    const struct path_frame *frame = path->frame;
    return frame && frame->kind == FRAME_USER && strcmp(frame->name, "_start") != 0 &&
           strncmp(frame->name, "__", 2) != 0;
}

static bool is_code(const struct path *path)
{
    return path->frame && path->frame->kind != FRAME_GROUP;
}

static struct culprit innermost_first(const struct path *paths, const struct path *leaf)
{
    struct culprit culprit = {0};
    if (leaf->frame && leaf->frame->kind == FRAME_SYSCALL) {
        add(&culprit, leaf->frame);
        leaf = &paths[leaf->parent];
    }
    const struct path *at = leaf, *called = NULL;
    for (; is_code(at) && !is_own(at); at = &paths[at->parent])
        called = at;
    if (!is_own(at)) {
        for (at = leaf; is_code(at) && culprit.frame_count < STATIC_OWN_FRAMES;
             at = &paths[at->parent])
            add(&culprit, function_of(at->frame));
        return culprit;
    }

    if (called && leaf->depth - at->depth > SHALLOW_CALL) {
        add(&culprit, function_of(leaf->frame));
        add(&culprit, path_frame_named(FRAME_GROUP, "...", NULL));
    }
    if (called)
        add(&culprit, function_of(called->frame));
    bool calls_out = culprit.frame_count > 0;
    size_t limit = culprit.frame_count + (calls_out && !called ? STATIC_OWN_FRAMES : OWN_FRAMES);
    for (; is_own(at) && culprit.frame_count < limit; at = &paths[at->parent], calls_out = false) {
        add_own(&culprit, at->frame, calls_out, limit);
        if (strcmp(at->frame->name, "main") == 0)
            break;
    }
    return culprit;
}

struct culprit culprit_of(const struct path_tree *tree, path_id path)
{
    struct culprit reversed = innermost_first(tree->paths.items, &tree->paths.items[path]);
    struct culprit culprit = {0};
    while (reversed.frame_count)
        add(&culprit, reversed.frames[--reversed.frame_count]);
    return culprit;
}

static void rank(struct culprit_list *list, const struct path_tree *shortened, path_id id)
{
    const struct path *path = &shortened->paths.items[id];
    struct culprit culprit = {.time = path->weights[0], .frame_count = path->depth};
    for (; path->frame; path = &shortened->paths.items[path->parent])
        culprit.frames[path->depth - 1] = path->frame;

    size_t at = list->count;
    for (; at && list->items[at - 1].time < culprit.time; at--)
        if (at < MOST_CULPRITS)
            list->items[at] = list->items[at - 1];
    if (at < MOST_CULPRITS)
        list->items[at] = culprit;
    list->count = min_u64(list->count + 1, MOST_CULPRITS);
}

struct culprit_list culprits_of(const struct path_tree *tree, unsigned metrics)
{
    CLEANUP(path_tree_deinit) struct path_tree shortened;
    path_tree_init(&shortened, UINT32_MAX);
    for (path_id id = 0; id < tree->paths.count; id++) {
        uint64_t time = 0;
        for (unsigned metric = 0; metric < PATH_METRICS; metric++)
            time += metrics & 1U << metric ? tree->paths.items[id].weights[metric] : 0;
        if (!time)
            continue;
        struct culprit culprit = culprit_of(tree, id);
        path_id path = PATH_ROOT;
        for (size_t i = 0; i < culprit.frame_count; i++)
            path = path_extend(&shortened, path, culprit.frames[i]);
        path_add(&shortened, path, 0, time);
    }

    struct culprit_list list = {0};
    for (path_id id = 0; id < shortened.paths.count; id++)
        if (shortened.paths.items[id].weights[0])
            rank(&list, &shortened, id);
    return list;
}
