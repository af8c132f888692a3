#include "report/paths/path_reshape.h"

#include "symbols/locate.h"

enum {
    DEFAULT_CALLER_DEPTH = 16
};

static path_id extend_within_depth(struct path_tree *out, path_id parent,
                                   const struct path_frame *frame, unsigned merge_depth)
{
    return merge_depth && out->paths.items[parent].depth >= merge_depth
               ? path_extend_merged(out, parent, frame)
               : path_extend(out, parent, frame);
}

static path_id extend_by_source(struct path_tree *out, path_id path, const struct path_frame *frame,
                                const struct path_table_config *config)
{
    if (!frame->location)
        return extend_within_depth(out, path, frame, config->merge_depth);
    size_t count;
    const struct source_frame *sources = location_source(frame->location, &count);
    /* A function that is only just entered is not yet in whatever is inlined at its start. */
    if (frame->location->symbol && frame->location->offset == 0) {
        sources += count - 1;
        count = 1;
    }
    while (count--) {
        const struct path_frame *function = path_frame_like((struct path_frame){
            .kind = frame->kind,
            .language = frame->language,
            .name = sources[count].label,
            .object = frame->object,
            .file = config->by_line ? sources[count].file : NULL,
            .line = config->by_line ? sources[count].line : 0,
        });
        path = extend_within_depth(out, path, function, config->merge_depth);
    }
    return path;
}

static void add_weights(struct path_tree *out, path_id path, const uint64_t *weights)
{
    for (unsigned metric = 0; metric < PATH_METRICS; metric++)
        path_add(out, path, metric, weights[metric]);
}

void paths_resolve(struct path_tree *out, const struct path_tree *tree,
                   const struct path_table_config *config)
{
    AUTO_FREE path_id *resolved = xcalloc(tree->paths.count, sizeof *resolved);
    for (path_id id = 1; id < tree->paths.count; id++) {
        const struct path *path = &tree->paths.items[id];
        resolved[id] = extend_by_source(out, resolved[path->parent], path->frame, config);
        add_weights(out, resolved[id], path->weights);
    }
}

/* One path on its way round. */
struct walk {
    path_id owner;  /* the nearest selected function on the path, which takes its weights */
    path_id caller; /* the nearest frame above that is another function */
    path_id from, to;
    uint64_t weights[PATH_METRICS];
};

static bool is_selected(const struct path_frame *frame, const struct pattern_list *callees)
{
    /* The list only notes which patterns have matched. */
    struct pattern_list *patterns = (struct pattern_list *)callees;
    const char *names[] = {frame->name, frame->plain_name};
    return pattern_list_is_empty(patterns) ||
           pattern_list_choose(patterns, names, COUNT_OF(names), frame->object) >= 0;
}

static void start_walks(struct walk *walks, const struct path_tree *tree,
                        const struct path_table_config *config)
{
    for (path_id id = 1; id < tree->paths.count; id++) {
        const struct path *path = &tree->paths.items[id];
        bool is_recursive = tree->paths.items[path->parent].frame == path->frame;
        bool selected = is_selected(path->frame, &config->shape->callees);
        walks[id].caller = is_recursive ? walks[path->parent].caller : path->parent;
        walks[id].owner = selected ? id : walks[path->parent].owner;
        walks[id].from = selected ? id : PATH_ROOT;
        for (unsigned metric = 0; selected ? metric < PATH_METRICS : !!config->metrics[metric].name;
             metric++)
            if (selected || !config->metrics[metric].is_own)
                walks[walks[id].owner].weights[metric] += path->weights[metric];
    }
}

void paths_invert(struct path_tree *out, const struct path_tree *tree,
                  const struct path_table_config *config)
{
    AUTO_FREE struct walk *walks = xcalloc(tree->paths.count, sizeof *walks);
    start_walks(walks, tree, config);

    /* A level at a time, so that if room runs out, every function loses only its far callers. */
    unsigned depth = config->shape->depth ? config->shape->depth : DEFAULT_CALLER_DEPTH;
    bool has_more = true;
    for (; depth && has_more && out->paths.count < DEFAULT_PATH_LIMIT; depth--) {
        has_more = false;
        for (struct walk *walk = walks; walk < walks + tree->paths.count; walk++) {
            if (walk->from == PATH_ROOT)
                continue;
            walk->to = path_extend(out, walk->to, tree->paths.items[walk->from].frame);
            walk->from = walks[walk->from].caller;
            has_more |= walk->from != PATH_ROOT;
        }
    }
    out->has_merged = depth && has_more;
    for (const struct walk *walk = walks; walk < walks + tree->paths.count; walk++)
        if (walk->to != PATH_ROOT)
            add_weights(out, walk->to, walk->weights);
}
