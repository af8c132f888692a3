#include "views/memory/regions.h"

enum {
    ENDED_LIMIT = 16
};

static void forget_at(struct regions *regions, size_t at)
{
    process_regions_deinit(&regions->processes.items[at]);
    vec_remove_unordered(&regions->processes, at);
}

static void forget_process(struct regions *regions, pid_t pid, bool even_if_ended)
{
    for (size_t at = regions->processes.count; at-- > 0;)
        if (regions->processes.items[at].pid == pid &&
            (even_if_ended || !regions->processes.items[at].has_ended))
            forget_at(regions, at);
}

static void limit_ended(struct regions *regions)
{
    const struct process_regions *smallest = NULL;
    size_t count = 0;
    vec_for_each (process, &regions->processes) {
        count += process->has_ended;
        if (process->has_ended && (!smallest || process->total.rss < smallest->total.rss))
            smallest = process;
    }
    if (smallest && count > ENDED_LIMIT) {
        forget_at(regions, (size_t)(smallest - regions->processes.items));
        regions->dropped++;
    }
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct regions *regions = CONTAINER_OF(sink, struct regions, sink);
    const struct thread *thread = event->thread;
    if (event->type == EVENT_REGIONS) {
        forget_process(regions, event->regions->pid, true);
        vec_push(&regions->processes, process_regions_copy(event->regions));
        if (event->regions->has_ended)
            limit_ended(regions);
    } else if (event->type == EVENT_EXEC) {
        forget_process(regions, thread->pid, true);
    } else if (event->end.fate == THREAD_EXITED && thread->tid == thread->pid) {
        forget_process(regions, thread->pid, false);
    }
}

void regions_init(struct regions *regions)
{
    *regions = (struct regions){{accept_event}};
}

void regions_deinit(struct regions *regions)
{
    vec_for_each (process, &regions->processes)
        process_regions_deinit(process);
    vec_deinit(&regions->processes);
}

void regions_forget_ended(struct regions *regions)
{
    for (size_t at = regions->processes.count; at-- > 0;)
        if (regions->processes.items[at].has_ended)
            forget_at(regions, at);
    regions->dropped = 0;
}
