#include "session/sieve.h"

#include "base/map.h"
#include "model/sample.h"

struct judged_call {
    struct call call;
    struct decoded_call decoded; /* only for conditions */
};

struct sieved_thread {
    VEC(struct call *) copies; /* by the original's depth; NULL for a call that is kept back */
    struct call *innermost;    /* of those */
};

struct sieve {
    struct sink calls, samples;
    const struct call_judge *judge;
    const struct sample_needs *sample_needs;
    struct sink *next;
    unsigned events;
    VEC(struct sieved_thread) threads;
    struct map aside; /* the copies of calls that no thread has now, by original */
    VEC(struct call *) spare;
};

static struct decoded_call *decoded_of(struct call *copy)
{
    return &CONTAINER_OF(copy, struct judged_call, call)->decoded;
}

static void destroy_copy(struct call *copy)
{
    if (copy)
        decoded_call_deinit(decoded_of(copy));
    free(copy);
}

/* NULL if the call is not wanted. */
static struct call *admit(struct sieve *sieve, const struct event *entry)
{
    const condition_list *conditions = sieve->judge->conditions;
    if (!sieve->judge->admits(sieve->judge, entry))
        return NULL;
    if (!sieve->spare.count)
        vec_push(&sieve->spare, &NEW(struct judged_call)->call);
    if (conditions) {
        decode_entry(decoded_of(vec_last(&sieve->spare)), entry);
        if (conditions_are_refuted(conditions, decoded_of(vec_last(&sieve->spare))))
            return NULL;
    }
    return sieve->spare.items[--sieve->spare.count];
}

static struct call *join(struct sieve *sieve, struct sieved_thread *thread,
                         const struct event *event)
{
    struct call *copy = event->type == EVENT_CALL_TAKEN_UP
                            ? map_remove(&sieve->aside, (uintptr_t)event->call)
                            : admit(sieve, event);
    if (copy) {
        copy->parent = thread->innermost;
        copy->depth = thread->innermost ? thread->innermost->depth + 1 : 0;
        thread->innermost = copy;
    }
    return *vec_slot(&thread->copies, event->call->depth) = copy;
}

static void pass_on(struct sieve *sieve, const struct event *event, struct call *copy)
{
    const struct call *parent = copy->parent;
    uint32_t depth = copy->depth;
    *copy = *event->call;
    copy->parent = parent;
    copy->depth = depth;
    if (sieve->judge->conditions && event->type == EVENT_CALL_EXIT) {
        decode_exit(decoded_of(copy), event);
        copy->is_unwanted = !conditions_are_met(sieve->judge->conditions, decoded_of(copy));
    }
    struct event changed = *event;
    changed.call = copy;
    if (sieve->events & EVENT_BIT(event->type))
        sink_send(sieve->next, &changed);
}

static void accept_call(struct sink *sink, const struct event *event)
{
    struct sieve *sieve = CONTAINER_OF(sink, struct sieve, calls);
    struct sieved_thread *thread = vec_slot(&sieve->threads, event->thread->index);
    bool joins = event->type == EVENT_CALL_ENTER || event->type == EVENT_CALL_TAKEN_UP;
    struct call *copy =
        joins ? join(sieve, thread, event) : *vec_slot(&thread->copies, event->call->depth);
    if (!copy)
        return;
    pass_on(sieve, event, copy);
    if (joins)
        return;
    thread->innermost = (struct call *)copy->parent;
    thread->copies.items[event->call->depth] = NULL;
    if (event->type == EVENT_CALL_SET_ASIDE)
        map_put(&sieve->aside, (uintptr_t)event->call, copy);
    else
        vec_push(&sieve->spare, copy);
}

static void accept_sample(struct sink *sink, const struct event *event)
{
    struct sieve *sieve = CONTAINER_OF(sink, struct sieve, samples);
    const struct sample_needs *needs = sieve->sample_needs;
    if (event->type == EVENT_PAUSE) {
        if (needs->pauses)
            sink_send(sieve->next, event);
        return;
    }
    struct sample sample = *event->sample;
    struct event changed = *event;
    changed.sample = &sample;
    if (!needs->kernel_frames)
        sample.kernel_frame_count = 0;
    if (activity_is_on_cpu(sample.activity) ? needs->on_cpu : needs->off_cpu)
        sink_send(sieve->next, &changed);
}

struct sieve *sieve_create(const struct call_judge *judge, const struct sample_needs *samples,
                           struct sink *next, unsigned events)
{
    struct sieve *sieve = NEW(struct sieve);
    *sieve = (struct sieve){{accept_call}, {accept_sample}, judge, samples, next, events};
    return sieve;
}

void sieve_destroy(struct sieve *sieve)
{
    if (!sieve)
        return;
    vec_for_each (thread, &sieve->threads) {
        vec_for_each (copy, &thread->copies)
            destroy_copy(*copy);
        vec_deinit(&thread->copies);
    }
    vec_for_each (copy, &sieve->spare)
        destroy_copy(*copy);
    vec_deinit(&sieve->threads);
    vec_deinit(&sieve->spare);
    map_for_each (entry, &sieve->aside)
        destroy_copy(entry->value);
    map_deinit(&sieve->aside);
    free(sieve);
}

struct sink *sieve_calls(struct sieve *sieve)
{
    return &sieve->calls;
}

struct sink *sieve_samples(struct sieve *sieve)
{
    return &sieve->samples;
}
