/* Time blocked on locks, from samples; each lock, from probes; and the stacks that take one. */
#include "views/locks/lock_report.h"
#include "watch/pages/stack_rows.h"

// clang-format off
#define LOCK_FIGURES {                                             \
    {"waited", FIGURE_SHARE, UNIT_NANOSECONDS, {"wait_ns"}},       \
    {"held", FIGURE_SHARE, UNIT_NANOSECONDS, {"held_ns"}},         \
    {"blocking", FIGURE_SHARE, UNIT_NANOSECONDS, {"blocking_ns"}}, \
    {"taken", FIGURE_RATE, UNIT_COUNT, {"acquisitions"}},          \
    {"contended", FIGURE_RATE, UNIT_COUNT, {"contended"}}}
// clang-format on

static void fill_stacks(struct page *page, const struct readings *readings)
{
    static const unsigned metrics[] = {LOCK_WAIT, LOCK_HELD, LOCK_BLOCKING, LOCK_ACQUISITIONS,
                                       LOCK_CONTENDED};
    stack_rows_fill(page, &(struct stack_query){locks_paths(readings->locks, readings->now),
                                                metrics, page->subject.item, .hides_leaf = true});
    buffer_add(&page->caption, "\"blocking\" is how long others waited while this stack held it.");
}

static const struct page_type stacks_page = {
    .probes = PROBES_LOCKS,
    .headline = {"waiting", FIGURE_SHARE},
    .columns = {"stack", "where", LOCK_FIGURES},
    .fill = fill_stacks,
};

static void fill_locks(struct page *page, const struct readings *readings)
{
    vec_for_each (path, &locks_paths(readings->locks, readings->now)->paths) {
        if (!path->frame || !locks_identify(readings->locks, path->frame))
            continue;
        struct row *row = table_row(&page->table, path->frame->id);
        if (!row->name)
            row_name(row, "%s", path->frame->name);
        row->subject = (struct subject){&stacks_page, .item = path->frame};
        lock_add_figures(page_sheet(page, row), path->weights, false);
    }
    buffer_add(&page->caption,
               "Mutexes and rwlocks used since this page was opened. 100% is one thread.");
}

const struct page_type locks_page = {
    .title = "Locks",
    .probes = PROBES_LOCKS,
    .headline = {"waiting", FIGURE_SHARE, UNIT_NANOSECONDS, {"wait_ns"}},
    .columns = {"lock", NULL, LOCK_FIGURES},
    .fill = fill_locks,
};

/* The innermost of the main program's frames, or else the innermost with a place in any code. */
static const char *waiter_on(const struct path_tree *tree, const struct path *path)
{
    const char *name = NULL;
    for (; path->frame; path = &tree->paths.items[path->parent]) {
        if (path->frame->kind == FRAME_USER)
            return path->frame->name;
        if (!name && path->frame->location)
            name = path->frame->name;
    }
    return name ? name : "[unknown]";
}

static void fill_waiters(struct page *page, const struct readings *readings)
{
    const struct path_tree *tree = &readings->lock_waits.paths;
    vec_for_each (path, &tree->paths)
        if (path->weights[0])
            row_add(table_named_row(&page->table, waiter_on(tree, path)), 0, path->weights[0]);
    page->headline.reading = readings->threads.total[ACTIVITY_LOCK];
    buffer_add(&page->caption, "No thread was seen waiting.");
}

const struct page_type locks_pane = {
    .title = "Locks",
    .headline = {"waiting", FIGURE_SHARE},
    .columns = {"function", NULL, {{"waited", FIGURE_SHARE}}},
    .fill = fill_waiters,
};
