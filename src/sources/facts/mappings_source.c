/*
 * Sends EVENT_MAPPINGS. It waits for a call or a measurement, as most children that are forked go
 * straight on to an exec, and the memory that an exec makes is all seen being mapped.
 */
#include "base/clock.h"
#include "base/map.h"
#include "model/region.h"
#include "sources/source.h"
#include "symbols/mappings.h"

struct lister_thread {
    const struct thread *thread;       /* NULL for a free slot */
    const struct address_space *space; /* that it is counted in */
    bool is_told;                      /* spares a look at its space */
};

struct lister_space {
    size_t threads;
    bool is_told;
};

struct lister {
    struct source source;
    struct sink sink;
    struct sink *events;
    VEC(struct lister_thread) threads;
    struct map spaces; /* by address space */
};

static void send_mappings(struct lister *lister, const struct thread *thread, uint64_t time)
{
    CLEANUP(mapping_list_deinit) struct mapping_list list;
    struct mapped_ranges ranges = {0};
    mapping_list_init_whole(&list, thread->tid);
    vec_for_each (mapping, &list.mappings)
        vec_push(&ranges.list, (struct mapped_range){
                                   .range = {mapping->start, mapping->end},
                                   .is_accessible = mapping->is_readable || mapping->is_writable ||
                                                    mapping->is_executable,
                                   .is_break_area = strcmp(mapping->path, "[heap]") == 0});
    sink_send(lister->events, &(struct event){EVENT_MAPPINGS, time, thread, .mappings = &ranges});
    vec_deinit(&ranges.list);
}

static void tell_once(struct lister *lister, struct lister_thread *known, uint64_t time)
{
    struct lister_space *space = map_get(&lister->spaces, (uintptr_t)known->space);
    known->is_told = true;
    if (!space || space->is_told)
        return;
    space->is_told = true;
    send_mappings(lister, known->thread, time);
}

static void change_space(struct lister *lister, struct lister_thread *known,
                         const struct event *event)
{
    struct lister_space *space = map_get(&lister->spaces, (uintptr_t)known->space);
    if (space && !--space->threads)
        free(map_remove(&lister->spaces, (uintptr_t)known->space));
    *known = (struct lister_thread){0};
    if (event->type == EVENT_THREAD_END)
        return;
    *known = (struct lister_thread){event->thread, event->thread->space};
    if (!(space = map_get(&lister->spaces, (uintptr_t)known->space))) {
        map_put(&lister->spaces, (uintptr_t)known->space, space = NEW(struct lister_space));
        space->is_told = event->type == EVENT_EXEC;
    }
    space->threads++;
}

static bool attached_segment(const struct call *call)
{
    return call->callee->kind == CALL_SYSCALL && call->outcome == CALL_RETURNED && !call->error &&
           strcmp(call->callee->name, "shmat") == 0;
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct lister *lister = CONTAINER_OF(sink, struct lister, sink);
    struct lister_thread *known = vec_slot(&lister->threads, event->thread->index);
    if (EVENT_BIT(event->type) & (THREAD_EVENTS | EVENT_BIT(EVENT_EXEC)))
        change_space(lister, known, event);
    else if (!known->is_told)
        tell_once(lister, known, event->time);
    if (event->type == EVENT_CALL_EXIT && attached_segment(event->call))
        send_mappings(lister, event->thread, event->time);
}

static void measure(struct source *source)
{
    struct lister *lister = CONTAINER_OF(source, struct lister, source);
    vec_for_each (known, &lister->threads)
        if (known->thread && !known->is_told)
            tell_once(lister, known, clock_now());
}

/* Calls may have gone unseen meanwhile. */
static void retune(struct source *source, const struct needs *needs UNUSED)
{
    struct lister *lister = CONTAINER_OF(source, struct lister, source);
    vec_for_each (known, &lister->threads)
        known->is_told = false;
    map_for_each (entry, &lister->spaces)
        ((struct lister_space *)entry->value)->is_told = false;
}

static void destroy(struct source *source)
{
    struct lister *lister = CONTAINER_OF(source, struct lister, source);
    vec_deinit(&lister->threads);
    map_deinit_and_free(&lister->spaces);
    free(lister);
}

static struct source *create(struct source_context *context, const struct needs *needs UNUSED,
                             struct error *error UNUSED)
{
    struct lister *lister = NEW(struct lister);
    *lister = (struct lister){
        .source = {.sink = &lister->sink,
                   .events = CALL_EVENTS | THREAD_EVENTS | EVENT_BIT(EVENT_EXEC) |
                             EVENT_BIT(EVENT_PROCESS_ENDING),
                   .retune = retune,
                   .measure = measure,
                   .stop = measure,
                   .destroy = destroy},
        .sink = {accept_event},
        .events = context->events,
    };
    return &lister->source;
}

static bool is_needed(const struct needs *needs, const struct source_context *context UNUSED)
{
    return needs->facts & FACT_MAPPINGS;
}

static void hear_any_calls(const struct needs *needs UNUSED, bool is_machine UNUSED,
                           struct call_needs *calls)
{
    calls->ignores_other_calls = true;
}

const struct source_type mappings_source = {is_needed, hear_any_calls, create};
