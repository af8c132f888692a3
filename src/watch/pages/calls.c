/* Syscalls and library calls; system time by syscall; and one call's stacks. */
#include "base/intern.h"
#include "watch/pages/call_figures.h"
#include "watch/pages/stack_rows.h"

enum {
    SYSTEM_CPU, /* the first figure of its page */
};

static void fill_stacks(struct page *page, const struct readings *readings)
{
    static const unsigned metrics[] = {IO_PROFILE_CALLS, IO_PROFILE_CALLS, IO_PROFILE_TIME};
    stack_rows_fill(
        page, &(struct stack_query){&readings->call_stacks.paths, metrics, .hides_leaf = true});
    buffer_add(&page->caption, "Every call since this page was opened, counted as it returns.");
}

static const struct page_type stacks_page = {
    .probes = PROBES_CALL_STACKS,
    .headline = {"calls", FIGURE_RATE},
    .columns = {"stack",
                "where",
                {{"calls", FIGURE_RATE},
                 {"total", FIGURE_TOTAL},
                 {"time", FIGURE_TOTAL, UNIT_NANOSECONDS}}},
    .fill = fill_stacks,
};

static uint64_t key_of_call(enum call_kind kind, const char *name)
{
    return key_of_pair(kind, (uintptr_t)name);
}

static struct row *call_row(struct table *table, enum call_kind kind, const char *name)
{
    struct row *row = table_row(table, key_of_call(kind, name));
    if (!row->name) {
        row_name(row, "%s", name);
        row_remark(row, "%s", call_kind_name(kind));
        row->subject = (struct subject){&stacks_page, .id = kind};
    }
    return row;
}

static void add_calls(struct page *page, const struct readings *readings)
{
    size_t count;
    struct summary_row *const *counted = summary_rows(readings->summary, &count);
    for (size_t i = 0; i < count; i++) {
        const struct callee *callee = counted[i]->callee;
        summary_add_sums(page_sheet(page, call_row(&page->table, callee->kind, callee->name)),
                         counted[i]);
    }
}

static void fill_calls(struct page *page, const struct readings *readings)
{
    add_calls(page, readings);
    buffer_add(&page->caption,
               "Counted as they return. Times are wall-clock, less the probes' cost.");
}

static void fill_calls_pane(struct page *page, const struct readings *readings)
{
    if (page_has_syscalls(page, readings))
        fill_calls(page, readings);
    if (!page->table.filled && readings->armed == PROBES_SYSCALLS) {
        page->caption.length = 0;
        buffer_add(&page->caption, "No syscall has returned yet.");
    }
}

const struct page_type calls_pane = {
    .title = "Calls",
    .headline = CALL_RATE("syscalls"),
    .columns = {"call", NULL, {CALL_RATE("calls"), CALL_ERRORS, CALL_MEAN, CALL_TOTAL}},
    .fill = fill_calls_pane,
};

const struct page_type calls_page = {
    .title = "Calls",
    .probes = PROBES_ALL_CALLS,
    .headline = CALL_RATE("calls"),
    .columns = {"call", "kind", {CALL_RATE("calls"), CALL_ERRORS, CALL_MEAN, CALL_TOTAL}},
    .fill = fill_calls,
};

/* For a function such as __x64_sys_read, or the ksys_read that it jumps to; otherwise NULL. */
static const char *syscall_entered_at(const char *function)
{
    static const struct {
        const char *in_kernel, *name;
    } renamed[] = {{"newstat", "stat"},   {"newlstat", "lstat"},      {"newfstat", "fstat"},
                   {"newuname", "uname"}, {"sendfile64", "sendfile"}, {"umount", "umount2"},
                   {"mmap_pgoff", "mmap"}};
    const char *mark = strstr(function, "sys_");
    bool is_entry = mark && ((strncmp(function, "__", 2) == 0 && mark[-1] == '_') ||
                             (*function == 'k' && mark == function + 1));
    if (!is_entry)
        return NULL;
    const char *name = mark + strlen("sys_");
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (strcmp(name, renamed[i].in_kernel) == 0)
            name = renamed[i].name;
    return intern(name);
}

/* A tail call can hide the kernel's name for a syscall, but its wrapper may have that name too. */
static const char *syscall_wrapped_on(const struct table *table, const struct path_tree *tree,
                                      const struct path *path)
{
    for (; path->frame; path = &tree->paths.items[path->parent]) {
        const char *name = path->frame->name;
        if (path->frame->kind != FRAME_KERNEL && strncmp(name, "__", 2) != 0)
            return map_get(&table->by_key, key_of_call(CALL_SYSCALL, name)) ? name : NULL;
    }
    return NULL;
}

static struct row *other_row(struct table *table)
{
    struct row *row = table_named_row(table, intern("[faults, interrupts, other]"));
    for (int figure = SYSTEM_CPU + 1; figure < table_figure_count(table); figure++)
        row_set(row, figure, NO_FIGURE);
    return row;
}

/* Returns whether any sample had the kernel's frames. */
static bool add_kernel_time(struct table *table, const struct path_tree *tree)
{
    AUTO_FREE const char **syscalls = xcalloc(tree->paths.count, sizeof *syscalls);
    bool has_frames = false;
    for (path_id id = 1; id < tree->paths.count; id++) {
        const struct path *path = &tree->paths.items[id];
        bool is_kernel_code = path->frame->kind == FRAME_KERNEL && *path->frame->name != '[';
        has_frames |= is_kernel_code;
        syscalls[id] = syscalls[path->parent];
        if (is_kernel_code && !syscalls[id])
            syscalls[id] = syscall_entered_at(path->frame->name);
        if (!is_kernel_code || !path->weights[0])
            continue;
        const char *name = syscalls[id] ? syscalls[id] : syscall_wrapped_on(table, tree, path);
        row_add(name ? call_row(table, CALL_SYSCALL, name) : other_row(table), SYSTEM_CPU,
                path->weights[0]);
    }
    return has_frames;
}

static void fill_system(struct page *page, const struct readings *readings)
{
    bool has_cpu = add_kernel_time(&page->table, &readings->kernel.paths) ||
                   !readings->kernel.time[ACTIVITY_KERNEL];
    add_calls(page, readings);
    if (!has_cpu)
        vec_for_each (row, &page->table.rows)
            row_set(*row, SYSTEM_CPU, NO_FIGURE);
    page->headline.reading = readings->counters.values[USAGE_SYSTEM_TIME];
    buffer_add(&page->caption,
               has_cpu ? "CPU is sampled. \"each\" is wall-clock time, so it includes waiting."
                       : "The kernel's stacks cannot be sampled, so its time is not split.");
}

const struct page_type system_page = {
    .probes = PROBES_SYSCALLS,
    .needs_cpu_stacks = true,
    .headline = {"system time", FIGURE_SHARE},
    .columns = {"syscall",
                NULL,
                {{"CPU", FIGURE_SHARE}, CALL_RATE("calls"), CALL_ERRORS, CALL_MEAN}},
    .fill = fill_system,
};
