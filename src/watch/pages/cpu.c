/* CPU time; user time by function; and one function's calls, by caller. */
#include "symbols/locate.h"
#include "symbols/object_file.h"
#include "watch/pages/call_figures.h"

enum {
    CALLER_SHARE = 1
};

enum {
    FUNCTION_SELF,
    FUNCTION_WITH_CALLEES,
    FUNCTION_TOTAL
};

static const struct page_type function_page, source_function_page;

static struct row *function_row(struct table *table, const char *name, const char *object)
{
    struct row *row = table_row(table, key_of_pair((uintptr_t)name, (uintptr_t)object));
    if (row->name)
        return row;
    row_name(row, "%s", name);
    if (object)
        row_remark(row, "%s", object);
    row->subject.type = *name == '[' ? NULL : &function_page;
    return row;
}

static struct row *sampled_row(struct table *table, const struct path_frame *frame)
{
    struct row *row = function_row(table, frame->name, frame->object);
    /* It has no machine code to probe, though some native function may have its name. */
    if (frame->location && location_is_source_only(frame->location))
        row->subject.type = &source_function_page;
    return row;
}

/* The frame above the outermost of the function's on the path; NULL if it has none. */
static const struct path_frame *caller_on(const struct path_tree *tree, const struct path *path,
                                          const struct subject *function)
{
    const struct path_frame *caller = NULL;
    bool follows_function = false;
    for (; path->frame; path = &tree->paths.items[path->parent]) {
        const struct path_frame *frame = path->frame;
        if (frame->name == function->name && frame->object == function->remark) {
            follows_function = true;
        } else if (follows_function && frame->location) {
            follows_function = false;
            caller = frame;
        }
    }
    return caller;
}

static void add_sampled_callers(struct page *page, const struct path_tree *tree, int column)
{
    uint64_t whole = 0;
    vec_for_each (path, &tree->paths) {
        const struct path_frame *caller =
            path->weights[0] ? caller_on(tree, path, &page->subject) : NULL;
        if (!caller)
            continue;
        row_add(sampled_row(&page->table, caller), column, path->weights[0]);
        whole += path->weights[0];
    }
    vec_for_each (row, &page->table.rows)
        row_set(*row, column, figure_fraction((*row)->meters[column].reading, whole));
}

static void fill_function(struct page *page, const struct readings *readings)
{
    size_t count;
    struct summary_row *const *counted = summary_rows(readings->summary, &count);
    for (size_t i = 0; i < count; i++) {
        const struct location *caller = counted[i]->group->caller;
        struct row *row = function_row(&page->table, caller->label,
                                       caller->file ? object_file_name(caller->file) : NULL);
        summary_add_sums(page_sheet(page, row), counted[i]);
    }
    add_sampled_callers(page, &readings->user.paths, CALLER_SHARE);
    buffer_add(&page->caption,
               "Calls are counted as they return. \"CPU\" splits its earlier samples by caller.");
}

static const struct page_type function_page = {
    .probes = PROBES_FUNCTION,
    .headline = CALL_RATE("calls"),
    .columns = {"caller",
                "object",
                {CALL_RATE("calls"), [CALLER_SHARE] = {"CPU", FIGURE_PERCENT}, CALL_MEAN,
                 CALL_TOTAL}},
    .fill = fill_function,
};

static void fill_source_function(struct page *page, const struct readings *readings)
{
    add_sampled_callers(page, &readings->user.paths, 0);
    page->headline.reading = readings->counters.values[USAGE_USER_TIME];
    buffer_add(&page->caption, "Its samples, by caller. Its calls cannot be counted.");
}

static const struct page_type source_function_page = {
    .probes = PROBES_NONE,
    .needs_cpu_stacks = true,
    .headline = {"user time", FIGURE_SHARE},
    .columns = {"caller", "object", {{"CPU", FIGURE_PERCENT}}},
    .fill = fill_source_function,
};

static void fill_functions(struct page *page, const struct readings *readings)
{
    const struct path_tree *tree = &readings->user.paths;
    struct map latest_leaf = {0}; /* by row, so that recursion counts once */
    vec_for_each (leaf, &tree->paths) {
        uint64_t time = leaf->weights[0];
        for (const struct path *path = leaf; time && path->frame;
             path = &tree->paths.items[path->parent]) {
            struct row *row = sampled_row(&page->table, path->frame);
            row_add(row, FUNCTION_SELF, path == leaf ? time : 0);
            row_add(row, FUNCTION_TOTAL, path == leaf ? time : 0);
            row_add(row, FUNCTION_WITH_CALLEES, map_get(&latest_leaf, row->key) == leaf ? 0 : time);
            map_put(&latest_leaf, row->key, leaf);
        }
    }
    map_deinit(&latest_leaf);
    page->headline.reading = readings->counters.values[USAGE_USER_TIME];
    buffer_add(&page->caption, "Sampled. Enter counts a function's calls, and shows its callers.");
}

static const struct page_type functions_page = {
    .probes = PROBES_NONE,
    .needs_cpu_stacks = true,
    .headline = {"user time", FIGURE_SHARE},
    .columns = {"function",
                "object",
                {[FUNCTION_SELF] = {"self", FIGURE_SHARE},
                 [FUNCTION_WITH_CALLEES] = {"+callees", FIGURE_SHARE},
                 [FUNCTION_TOTAL] = {"self total", FIGURE_TOTAL, UNIT_NANOSECONDS}}},
    .fill = fill_functions,
};

static void fill_cpu(struct page *page, const struct readings *readings)
{
    static const struct figure rate = {"now", FIGURE_RATE};
    static const struct {
        const char *name;
        enum usage_counter counter;
        const struct page_type *opens;
        const struct figure *figure;
    } lines[] = {
        {"user", USAGE_USER_TIME, &functions_page},
        {"system", USAGE_SYSTEM_TIME, &system_page},
        {"run queue", USAGE_QUEUE_TIME, &threads_page},
        {"blocked", USAGE_VOLUNTARY_SWITCHES, &threads_page, &rate},
        {"preempted", USAGE_INVOLUNTARY_SWITCHES, &threads_page, &rate},
        {"minor faults", USAGE_MINOR_FAULTS, &memory_page, &rate},
        {"major faults", USAGE_MAJOR_FAULTS, &memory_page, &rate},
    };
    const uint64_t *counters = readings->counters.values;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct row *row = table_named_row(&page->table, lines[i].name);
        row->figure = lines[i].figure;
        row->subject.type = lines[i].opens;
        row_set(row, 0, counters[lines[i].counter]);
    }
    /* They are counted from the syscalls. */
    for (unsigned side = 0; readings->armed == PROBES_SYSCALLS && side < TRANSFER_DIRECTIONS;
         side++) {
        bool receives = side == TRANSFER_READ;
        struct row *row = table_named_row(&page->table, receives ? "msgrcv" : "msgsnd");
        row->figure = &rate;
        row->subject = (struct subject){&messages_page, .id = side};
        row_set(row, 0, counters[receives ? USAGE_MESSAGES_RECEIVED : USAGE_MESSAGES_SENT]);
    }
    page->headline.reading = counters[USAGE_USER_TIME] + counters[USAGE_SYSTEM_TIME];
    buffer_add(&page->caption, "100% is one processor.");
}

const struct page_type cpu_page = {
    .title = "CPU",
    .headline = {"busy", FIGURE_SHARE},
    .columns = {"counter", NULL, {{"now", FIGURE_SHARE}}, ORDER_AS_FILLED},
    .fill = fill_cpu,
};
