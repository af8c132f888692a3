#include "views/memory/regions.h"

#include "base/map.h"
#include "base/search.h"
#include "host/scheduler.h"
#include "views/memory/region_survey.h"

enum {
    ENDED_LIMIT = 16
};

struct known_thread {
    const struct thread *thread; /* NULL once it has ended */
    target_addr sp;              /* seen in /proc, for a thread that was never stopped; or 0 */
    bool is_ending;              /* with its process, which has been measured */
};

struct regions {
    struct sink sink;
    struct allocations *allocations;
    VEC(struct known_thread) threads;
    VEC(struct process_regions) processes;
    size_t dropped;
};

static target_addr stack_pointer_of(struct known_thread *known)
{
    struct blocked_call call;
    if (known->thread->first_sp)
        return known->thread->first_sp;
    if (!known->sp && blocked_call_read(known->thread->tid, &call))
        known->sp = call.sp;
    return known->sp;
}

static bool measure(struct regions *regions, const struct thread *through, bool has_ended)
{
    struct process_regions process = {through->pid, through->comm, has_ended};
    VEC(struct thread_stack) stacks = {0};
    vec_for_each (known, &regions->threads) {
        if (!known->thread || known->thread->pid != through->pid)
            continue;
        known->is_ending = has_ended;
        vec_push(&stacks, (struct thread_stack){stack_pointer_of(known), known->thread});
        if (known->thread->tid == through->pid)
            process.comm = known->thread->comm;
    }
    vec_sort(&stacks, compare_leading_addresses);
    const struct ledger *ledger =
        regions->allocations ? allocations_ledger(regions->allocations, through) : NULL;
    bool measured = region_survey(&process, through, stacks.items, stacks.count, ledger);
    if (measured)
        vec_push(&regions->processes, process);
    vec_deinit(&stacks);
    return measured;
}

static void forget_at(struct regions *regions, size_t at)
{
    process_regions_deinit(&regions->processes.items[at]);
    vec_remove_unordered(&regions->processes, at);
}

static void forget_process(struct regions *regions, pid_t pid)
{
    for (size_t at = regions->processes.count; at-- > 0;)
        if (regions->processes.items[at].pid == pid)
            forget_at(regions, at);
}

static void forget_all(struct regions *regions, bool ended)
{
    for (size_t at = regions->processes.count; at-- > 0;)
        if (regions->processes.items[at].has_ended == ended)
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
    struct known_thread *known = vec_slot(&regions->threads, thread->index);
    if (event->type == EVENT_THREAD_BEGIN || event->type == EVENT_EXEC)
        *known = (struct known_thread){thread};
    if (event->type == EVENT_THREAD_END)
        known->thread = NULL;
    if (event->type == EVENT_EXEC || event->type == EVENT_PROCESS_ENDING)
        forget_process(regions, thread->pid);
    if (event->type == EVENT_PROCESS_ENDING && measure(regions, thread, true))
        limit_ended(regions);
}

struct regions *regions_create(struct allocations *allocations)
{
    struct regions *regions = NEW(struct regions);
    *regions = (struct regions){{accept_event}, allocations};
    return regions;
}

void regions_destroy(struct regions *regions)
{
    vec_for_each (process, &regions->processes)
        process_regions_deinit(process);
    vec_deinit(&regions->processes);
    vec_deinit(&regions->threads);
    free(regions);
}

struct sink *regions_sink(struct regions *regions)
{
    return &regions->sink;
}

/* A leader that has exited shows no memory, so the next thread is tried. */
void regions_measure(struct regions *regions)
{
    CLEANUP(map_deinit) struct map measured = {0};
    forget_all(regions, false);
    vec_for_each (known, &regions->threads) {
        const struct thread *thread = known->thread;
        if (thread && !known->is_ending && !map_get(&measured, (uint64_t)thread->pid) &&
            measure(regions, thread, false))
            map_put(&measured, (uint64_t)thread->pid, known);
    }
}

const struct process_regions *regions_list(const struct regions *regions, size_t *count)
{
    *count = regions->processes.count;
    return regions->processes.items;
}

size_t regions_dropped(const struct regions *regions)
{
    return regions->dropped;
}

void regions_forget_ended(struct regions *regions)
{
    forget_all(regions, true);
    regions->dropped = 0;
}
