/* Runs a sampler among the other sources. */
#include "sources/source.h"
#include "base/clock.h"
#include "sources/ptrace/borrow.h"
#include "sources/sampler/sampler.h"

#include <sys/prctl.h>

#define GIVING_BACK_PERIOD NS_PER_MS

enum {
    BORROWING_SPACING = 10 /* ptrace is held for one part in this many of the time, at most */
};

struct sampling {
    struct source source;
    struct sink sink;
    struct source_context *context;
    struct sample_needs needs;
    struct sampler *sampler;
    uint64_t next_look;
    VEC(const struct thread *) threads; /* by index, for a sampler that takes another's place */

    /* Where the session has no engine, one is made to borrow threads. */
    struct engine *borrower;
    struct sink borrowed;
    bool is_holding; /* some thread has not been given back */
    uint64_t borrows_from, held_until, last_held;
};

static struct sampling *sampling_of(struct source *source)
{
    return CONTAINER_OF(source, struct sampling, source);
}

static void accept(struct sink *sink, const struct event *event)
{
    struct sampling *sampling = CONTAINER_OF(sink, struct sampling, sink);
    if (EVENT_BIT(event->type) & THREAD_EVENTS)
        *vec_slot(&sampling->threads, event->thread->index) =
            event->type == EVENT_THREAD_BEGIN ? event->thread : NULL;
    sink_send(sampler_sink(sampling->sampler), event);
}

static struct sampler *create_sampler(const struct sampling *sampling)
{
    const struct source_context *context = sampling->context;
    const struct sample_needs *needs = &sampling->needs;
    return sampler_create(&(struct sampler_config){
        .sink = context->events,
        .collector = context->is_untraced ? context->collector : NULL,
        .scope = context->is_untraced ? context->scope : NULL,
        .is_machine = context->is_machine,
        .period = needs->period,
        .on_cpu = needs->on_cpu,
        .off_cpu = needs->off_cpu,
        .kernel_frames = needs->kernel_frames,
        .only_counts_cpu = needs->only_counts_cpu,
        .causes = needs->causes,
        .tasks = needs->tasks,
        .pauses = needs->pauses,
        .original_pc = context->is_untraced ? NULL : engine_original_pc,
    });
}

static bool start(struct source *source, struct error *error)
{
    struct sampler *sampler = sampling_of(source)->sampler;
    if (!sampler_start(sampler, error))
        return false;
    source->fd = sampler_fd(sampler);
    source->next_tick = sampling_of(source)->next_look = clock_now();
    return true;
}

static void pass_snapshot(struct sink *sink, const struct event *event)
{
    struct sampling *sampling = CONTAINER_OF(sink, struct sampling, borrowed);
    if (event->type != EVENT_SNAPSHOT)
        return;
    sampling->held_until = max_u64(sampling->held_until, event->time);
    sink_send(sampler_sink(sampling->sampler), event);
}

/* While a debugger has a thread, its stacks are what copies give. */
static bool borrow_thread(void *context, const struct thread *thread)
{
    return engine_borrow(context, thread);
}

static void borrow_for_snapshots(struct sampling *sampling)
{
    uint64_t start = clock_now();
    if (start < sampling->borrows_from || sampling->is_holding)
        return;
    if (!sampling->borrower) {
        prctl(PR_SET_NAME, BORROWER_NAME);
        sampling->borrower = engine_create(&(struct engine_config){.sink = &sampling->borrowed});
    }
    sampler_visit_wishes(sampling->sampler, borrow_thread, sampling->borrower);
    sampling->held_until = start;
    engine_snapshot_borrowed(sampling->borrower);
    sampling->is_holding = !engine_give_back(sampling->borrower);
    if (sampling->is_holding)
        sampling->source.next_tick = clock_now() + GIVING_BACK_PERIOD;
    /* The lesser of two, as one that had to read a runtime's tables says nothing of the next. */
    uint64_t held = sampling->held_until - start;
    sampling->borrows_from = start + BORROWING_SPACING * min_u64(held, sampling->last_held);
    sampling->last_held = held;
}

static void take_snapshots(struct sampling *sampling)
{
    if (!sampler_take_wish_for_snapshots(sampling->sampler))
        return;
    if (sampling->context->engine)
        engine_snapshot(sampling->context->engine, sampler_wants_snapshot, sampling->sampler);
    else
        borrow_for_snapshots(sampling);
}

static void tick(struct source *source)
{
    struct sampling *sampling = sampling_of(source);
    if (sampling->borrower)
        sampling->is_holding = !engine_give_back(sampling->borrower);
    if (clock_now() >= sampling->next_look)
        sampling->next_look = sampler_tick(sampling->sampler);
    source->next_tick =
        sampling->is_holding ? clock_now() + GIVING_BACK_PERIOD : sampling->next_look;
    take_snapshots(sampling);
}

/* The collector has delivered its samples, and a stop should follow them closely. */
static void accept_idle(struct sink *sink, const struct event *event UNUSED)
{
    take_snapshots(CONTAINER_OF(sink, struct sampling, sink));
}

static void drain(struct source *source)
{
    sampler_drain(sampling_of(source)->sampler);
    take_snapshots(sampling_of(source));
}

static void measure(struct source *source)
{
    struct sampling *sampling = sampling_of(source);
    sampler_flush(sampling->sampler);
    sink_send(sampling->context->events,
              &(struct event){EVENT_SAMPLED, clock_now(),
                              .sampled_time = sampler_take_elapsed(sampling->sampler)});
}

static void stop(struct source *source)
{
    sampler_stop(sampling_of(source)->sampler);
}

static void retune(struct source *source, const struct needs *needs)
{
    struct sampling *sampling = sampling_of(source);
    struct error error;
    if (sample_needs_are_equal(&sampling->needs, &needs->samples))
        return;
    sampler_stop(sampling->sampler);
    sampler_destroy(sampling->sampler);
    sampling->needs = needs->samples;
    sampling->sampler = create_sampler(sampling);
    source->fd = -1;
    vec_for_each (thread, &sampling->threads)
        if (*thread)
            sink_send(sampler_sink(sampling->sampler),
                      &(struct event){EVENT_THREAD_BEGIN, clock_now(), *thread,
                                      .begin.origin = THREAD_ATTACHED});
    if (!start(source, &error))
        sampling->context->give_up(sampling->context, &error);
}

static void destroy(struct source *source)
{
    struct sampling *sampling = sampling_of(source);
    engine_destroy(sampling->borrower);
    sampler_destroy(sampling->sampler);
    vec_deinit(&sampling->threads);
    free(sampling);
}

static struct source *create(struct source_context *context, const struct needs *needs,
                             struct error *error UNUSED)
{
    /* With no engine, it hears of threads from the collector. */
    unsigned events = THREAD_EVENTS | EVENT_BIT(EVENT_EXEC) | EVENT_BIT(EVENT_SNAPSHOT) |
                      EVENT_BIT(EVENT_THREAD_EXITING);
    struct sampling *sampling = NEW(struct sampling);
    *sampling = (struct sampling){
        .source = {.sink = &sampling->sink,
                   .events = context->is_untraced ? EVENT_BIT(EVENT_IDLE) : events,
                   .start = start,
                   .tick = tick,
                   .ready = drain,
                   .fd = -1,
                   .retune = retune,
                   .measure = measure,
                   .stop = stop,
                   .destroy = destroy},
        .sink = {context->is_untraced ? accept_idle : accept},
        .borrowed = {pass_snapshot},
        .context = context,
        .needs = needs->samples,
    };
    sampling->sampler = create_sampler(sampling);
    return &sampling->source;
}

static bool is_needed(const struct needs *needs, const struct source_context *context UNUSED)
{
    return needs->samples.period;
}

const struct source_type sampling_source = {.is_needed = is_needed, .create = create};
