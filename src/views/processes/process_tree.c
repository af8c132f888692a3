#include "views/processes/process_tree.h"

#include "model/process.h"

enum {
    /* Children count as ending together if less than this part of their time lies between. */
    TOGETHER_PART = 20,
    MOST_TOGETHER = 64,
};

static void adopt(struct process_node *parent, struct process_node *child)
{
    child->parent = parent;
    if (parent)
        vec_push(&parent->children, child);
}

static void begin_process(struct process_tree *tree, const struct event *event)
{
    const struct thread *thread = event->thread, *creator = event->begin.parent;
    struct process_node *parent = creator ? map_get(&tree->running, (uint64_t)creator->pid) : NULL;
    struct process_node *process = arena_alloc(&tree->arena, sizeof *process);
    const char *name = thread->comm ? thread->comm : "?";
    *process = (struct process_node){
        .pid = thread->pid,
        .parent_pid = parent ? parent->pid : 0,
        .arguments = parent ? parent->arguments : name,
        .arguments_size = parent ? parent->arguments_size : strlen(name) + 1,
        .start = event->time,
        .awaits_program = event->begin.origin == THREAD_STARTED,
    };
    adopt(parent, process);
    vec_push(&tree->all, process);
    map_put(&tree->running, (uint64_t)process->pid, process);
}

static bool descends_from(const struct process_node *process, const struct process_node *ancestor)
{
    while (process && process != ancestor)
        process = process->parent;
    return process;
}

static void take_facts(struct process_tree *tree, const struct event *event)
{
    const struct process_facts *facts = event->process;
    struct process_node *process = map_get(&tree->running, (uint64_t)facts->pid);
    if (!process)
        return;
    if (facts->news == PROCESS_MEASURED) {
        process->user_time = facts->user_time;
        process->system_time = facts->system_time;
        process->peak_rss = facts->peak_rss;
        return;
    }
    if (facts->arguments_size && !facts->arguments[facts->arguments_size - 1]) {
        process->arguments = arena_copy(&tree->arena, facts->arguments, facts->arguments_size);
        process->arguments_size = facts->arguments_size;
    }
    if (process->awaits_program)
        process->start = event->time;
    process->awaits_program = false;
    if (facts->parent && !process->parent) {
        struct process_node *parent = map_get(&tree->running, (uint64_t)facts->parent);
        process->parent_pid = facts->parent;
        adopt(descends_from(parent, process) ? NULL : parent, process);
    }
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct process_tree *tree = CONTAINER_OF(sink, struct process_tree, sink);
    if (event->type == EVENT_PROCESS) {
        take_facts(tree, event);
        return;
    }
    const struct thread *thread = event->thread;
    struct process_node *process = map_get(&tree->running, (uint64_t)thread->pid);
    if (event->type == EVENT_THREAD_BEGIN && !process) {
        begin_process(tree, event);
    } else if (event->type == EVENT_THREAD_END && process && thread->tid == thread->pid &&
               event->end.fate == THREAD_EXITED) {
        process->end = max_u64(event->time, process->start);
        process->has_exited = true;
        process->status = event->end.status;
        map_remove(&tree->running, (uint64_t)thread->pid);
    }
}

void process_tree_init(struct process_tree *tree)
{
    *tree = (struct process_tree){.sink = {accept_event}};
}

void process_tree_deinit(struct process_tree *tree)
{
    vec_for_each (process, &tree->all)
        vec_deinit(&(*process)->children);
    vec_deinit(&tree->all);
    vec_deinit(&tree->ordered);
    map_deinit(&tree->running);
    arena_deinit(&tree->arena);
}

static void put_in_order(struct process_tree *tree, const process_nodes *roots)
{
    process_nodes pending = {0};
    for (size_t i = roots->count; i-- > 0;)
        vec_push(&pending, roots->items[i]);
    tree->ordered.count = 0;
    while (pending.count) {
        struct process_node *process = pending.items[--pending.count];
        process->place = tree->ordered.count;
        process->depth = process->parent ? process->parent->depth + 1 : 0;
        vec_push(&tree->ordered, process);
        for (size_t i = process->children.count; i-- > 0;)
            vec_push(&pending, process->children.items[i]);
    }
    vec_deinit(&pending);
    for (size_t i = tree->ordered.count; i-- > 0;) {
        const struct process_node *process = tree->ordered.items[i];
        if (!process->parent)
            continue;
        process->parent->family_size += process->family_size;
        process->parent->family_cpu += process->family_cpu;
    }
}

static int compare_ends(const void *left, const void *right)
{
    const struct process_node *a = *(struct process_node *const *)left;
    const struct process_node *b = *(struct process_node *const *)right;
    return a->end != b->end ? compare_u64(a->end, b->end) : compare_u64(a->place, b->place);
}

/* The last to end in a pipeline has only waited for another, which ends just before it. */
static struct process_node *busiest_ending_with(struct process_node *const *by_end, size_t last)
{
    struct process_node *busiest = by_end[last];
    uint64_t margin = process_wall_time(busiest) / TOGETHER_PART;
    uint64_t end = busiest->end, start = busiest->start;
    for (size_t i = last; i-- > 0 && last - i < MOST_TOGETHER && end - by_end[i]->end <= margin;)
        if (by_end[i]->start <= start + margin && by_end[i]->family_cpu > 2 * busiest->family_cpu)
            busiest = by_end[i];
    return busiest;
}

/* Marks those that lead up to `end`, and returns how much time they take. */
static uint64_t mark_chain(const process_nodes *siblings, uint64_t end)
{
    process_nodes by_end;
    uint64_t taken = 0;
    vec_copy(&by_end, siblings);
    vec_sort(&by_end, compare_ends);
    for (size_t i = by_end.count; i-- > 0;) {
        if (by_end.items[i]->end > end || by_end.items[i]->is_on_chain)
            continue;
        struct process_node *link = busiest_ending_with(by_end.items, i);
        link->is_on_chain = true;
        taken += process_wall_time(link);
        end = link->start;
    }
    vec_deinit(&by_end);
    return taken;
}

void process_tree_finish(struct process_tree *tree, uint64_t now)
{
    process_nodes roots = {0};
    tree->start = now;
    tree->end = tree->cpu_time = 0;
    tree->slowest = NULL;
    vec_for_each (slot, &tree->all) {
        struct process_node *process = *slot;
        if (!process->has_exited)
            process->end = max_u64(now, process->start);
        process->family_size = 1;
        process->family_cpu = process_cpu_time(process);
        process->is_on_chain = false;
        process->chain_time = 0;
        tree->start = min_u64(tree->start, process->start);
        tree->end = max_u64(tree->end, process->end);
        tree->cpu_time += process->family_cpu;
        if (!process->parent)
            vec_push(&roots, process);
    }
    put_in_order(tree, &roots);
    mark_chain(&roots, tree->end);
    vec_deinit(&roots);
    vec_for_each (slot, &tree->ordered) {
        struct process_node *process = *slot;
        if (!process->is_on_chain)
            continue;
        process->chain_time =
            excess(process_wall_time(process), mark_chain(&process->children, process->end));
        if (!tree->slowest || process->chain_time > tree->slowest->chain_time)
            tree->slowest = process;
    }
}
