/*
 * The regions of every traced process. They come from /proc, so they need no probe and stop
 * nothing. The cost of a measurement grows with the resident pages.
 */
#include "base/clock.h"
#include "base/map.h"
#include "base/search.h"
#include "host/scheduler.h"
#include "sources/facts/region_survey.h"
#include "sources/source.h"

struct known_thread {
    const struct thread *thread; /* NULL once it has ended */
    target_addr sp;              /* seen in /proc, for a thread that was never stopped; or 0 */
    bool is_ending;              /* with its process, which has been measured */
};

struct surveyor {
    struct source source;
    struct sink sink;
    struct source_context *context;
    VEC(struct known_thread) threads;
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

static bool measure_process(struct surveyor *surveyor, const struct thread *through, bool has_ended)
{
    struct process_regions process = {through->pid, through->comm, has_ended};
    VEC(struct thread_stack) stacks = {0};
    vec_for_each (known, &surveyor->threads) {
        if (!known->thread || known->thread->pid != through->pid)
            continue;
        known->is_ending = has_ended;
        vec_push(&stacks, (struct thread_stack){stack_pointer_of(known), known->thread});
        if (known->thread->tid == through->pid)
            process.comm = known->thread->comm;
    }
    vec_sort(&stacks, compare_leading_addresses);
    bool measured = region_survey(&process, through, stacks.items, stacks.count,
                                  surveyor->context->region_guide);
    if (measured)
        sink_send(surveyor->context->events,
                  &(struct event){EVENT_REGIONS, clock_now(), .regions = &process});
    process_regions_deinit(&process);
    vec_deinit(&stacks);
    return measured;
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct surveyor *surveyor = CONTAINER_OF(sink, struct surveyor, sink);
    const struct thread *thread = event->thread;
    struct known_thread *known = vec_slot(&surveyor->threads, thread->index);
    if (event->type == EVENT_PROCESS_ENDING)
        measure_process(surveyor, thread, true);
    else
        *known = (struct known_thread){event->type == EVENT_THREAD_END ? NULL : thread};
}

/* A leader that has exited shows no memory, so the next thread is tried. */
static void measure(struct source *source)
{
    struct surveyor *surveyor = CONTAINER_OF(source, struct surveyor, source);
    CLEANUP(map_deinit) struct map measured = {0};
    vec_for_each (known, &surveyor->threads) {
        const struct thread *thread = known->thread;
        if (thread && !known->is_ending && !map_get(&measured, (uint64_t)thread->pid) &&
            measure_process(surveyor, thread, false))
            map_put(&measured, (uint64_t)thread->pid, known);
    }
}

static void destroy(struct source *source)
{
    struct surveyor *surveyor = CONTAINER_OF(source, struct surveyor, source);
    vec_deinit(&surveyor->threads);
    free(surveyor);
}

static struct source *create(struct source_context *context, const struct needs *needs,
                             struct error *error UNUSED)
{
    bool sees_ends = needs->facts & FACT_LAST_REGIONS;
    struct surveyor *surveyor = NEW(struct surveyor);
    *surveyor = (struct surveyor){
        .source = {.sink = &surveyor->sink,
                   .events =
                       THREAD_EVENTS | EVENT_BIT(EVENT_EXEC) | EVENT_BIT(EVENT_PROCESS_ENDING),
                   .measure = measure,
                   .stop = sees_ends ? measure : NULL,
                   .destroy = destroy},
        .sink = {accept_event},
        .context = context,
    };
    return &surveyor->source;
}

static bool is_needed(const struct needs *needs, const struct source_context *context UNUSED)
{
    return needs->facts & FACT_REGIONS;
}

const struct source_type regions_source = {.is_needed = is_needed, .create = create};
