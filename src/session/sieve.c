#include "session/sieve.h"

#include "base/map.h"
#include "model/sample.h"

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

static struct call *join(struct sieve *sieve, struct sieved_thread *thread,
                         const struct event *event)
{
    struct call *copy;
    if (event->type == EVENT_CALL_TAKEN_UP)
        copy = map_remove(&sieve->aside, (uintptr_t)event->call);
    else if (!sieve->judge->admits(sieve->judge, event))
        copy = NULL;
    else
        copy = sieve->spare.count ? sieve->spare.items[--sieve->spare.count] : NEW(struct call);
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
            free(*copy);
        vec_deinit(&thread->copies);
    }
    vec_for_each (copy, &sieve->spare)
        free(*copy);
    vec_deinit(&sieve->threads);
    vec_deinit(&sieve->spare);
    map_deinit_and_free(&sieve->aside);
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
