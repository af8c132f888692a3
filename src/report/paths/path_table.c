#include "report/paths/path_table.h"

#include "report/paths/path_reshape.h"

/* What the table needs to know of a path, beyond the path itself. */
struct branch {
    uint64_t total[PATH_METRICS];
    path_id first_child, next_sibling; /* of those shown */
    uint32_t shown, hidden;            /* how many children */
    bool is_shown;
};

struct rank {
    uint64_t weight;
    path_id path;
};

/* A parent comes before its children. */
static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    return a->weight != b->weight ? compare_u64(b->weight, a->weight)
                                  : compare_u64(a->path, b->path);
}

/* Whatever the weights, as from a damaged recording, no path may outrank its parent. */
static void add_saturating(uint64_t *total, uint64_t weight)
{
    *total += min_u64(weight, UINT64_MAX - *total);
}

static void sum_totals(struct branch *branches, const struct path_tree *tree)
{
    for (path_id id = (path_id)tree->paths.count - 1; id != PATH_ROOT; id--) {
        const struct path *path = &tree->paths.items[id];
        for (unsigned metric = 0; metric < PATH_METRICS; metric++) {
            add_saturating(&branches[id].total[metric], path->weights[metric]);
            add_saturating(&branches[path->parent].total[metric], branches[id].total[metric]);
        }
    }
}

static void choose_branches(struct branch *branches, const struct path_tree *tree,
                            const struct rank *ranks, const struct path_shape *shape)
{
    double least = (double)ranks[0].weight * shape->threshold / 100;
    uint64_t room = shape->top ? shape->top : UINT64_MAX;
    branches[PATH_ROOT].is_shown = true;
    for (const struct rank *rank = ranks + 1; rank < ranks + tree->paths.count; rank++) {
        const struct path *path = &tree->paths.items[rank->path];
        struct branch *branch = &branches[rank->path], *parent = &branches[path->parent];
        if (!parent->is_shown || path_weights_are_zero(branch->total))
            continue;
        /* In a callers view, --top counts functions and not their callers. */
        bool takes_room = !shape->by_callers || path->depth == 1;
        branch->is_shown = (!shape->depth || path->depth <= shape->depth) &&
                           (double)rank->weight >= least && (room || !takes_room);
        room -= branch->is_shown && takes_room;
        parent->shown += branch->is_shown;
        parent->hidden += !branch->is_shown;
    }
}

static void link_branches(struct branch *branches, const struct path_tree *tree,
                          const struct path_table_config *config)
{
    size_t count = tree->paths.count;
    AUTO_FREE struct rank *ranks = xcalloc(count, sizeof *ranks);
    for (path_id id = 0; id < count; id++)
        ranks[id] = (struct rank){branches[id].total[config->weight], id};
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    choose_branches(branches, tree, ranks, config->shape);
    while (--count) {
        path_id id = ranks[count].path;
        struct branch *parent = &branches[tree->paths.items[id].parent];
        if (branches[id].is_shown) {
            branches[id].next_sibling = parent->first_child;
            parent->first_child = id;
        }
    }
}

static void list_rows(struct path_table *table, const struct branch *branches,
                      const struct path_tree *tree)
{
    AUTO_FREE uint32_t *row_of = xcalloc(tree->paths.count, sizeof *row_of);
    path_id id = PATH_ROOT;
    do {
        const struct path *path = &tree->paths.items[id];
        const struct branch *branch = &branches[id];
        struct path_row row = {path->frame, row_of[path->parent], path->depth, branch->shown,
                               branch->hidden};
        memcpy(row.self, path->weights, sizeof row.self);
        memcpy(row.total, branch->total, sizeof row.total);
        row_of[id] = (uint32_t)table->rows.count;
        vec_push(&table->rows, row);

        while (!branch->first_child && id != PATH_ROOT && !branches[id].next_sibling)
            id = tree->paths.items[id].parent;
        id = branch->first_child ? branch->first_child : branches[id].next_sibling;
    } while (id != PATH_ROOT);
}

static void absorb_hidden(struct path_table *table, unsigned metric)
{
    vec_for_each (row, &table->rows) {
        row->self[metric] = row->total[metric];
        if (row->frame)
            table->rows.items[row->parent].self[metric] -= row->total[metric];
    }
}

void path_table_init(struct path_table *table, const struct path_tree *tree,
                     const struct path_table_config *config)
{
    *table = (struct path_table){0};
    CLEANUP(path_tree_deinit) struct path_tree resolved, inverted;
    path_tree_init(&resolved, UINT32_MAX);
    path_tree_init(&inverted, UINT32_MAX);
    paths_resolve(&resolved, tree, config);
    bool by_callers = config->shape->by_callers;
    if (by_callers)
        paths_invert(&inverted, &resolved, config);
    table->has_merged = resolved.has_merged || inverted.has_merged;

    const struct path_tree *shown = by_callers ? &inverted : &resolved;
    AUTO_FREE struct branch *branches = xcalloc(shown->paths.count, sizeof *branches);
    sum_totals(branches, shown);
    link_branches(branches, shown, config);
    list_rows(table, branches, shown);

    for (unsigned metric = 0; config->metrics[metric].name; metric++) {
        table->metrics[table->metric_count++] = config->metrics[metric];
        table->metrics[metric].is_own &= !by_callers;
        if (config->absorbs_hidden && !table->metrics[metric].is_own)
            absorb_hidden(table, metric);
    }
}

void path_table_deinit(struct path_table *table)
{
    vec_deinit(&table->rows);
}
