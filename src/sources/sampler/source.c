/* Runs a sampler among the other sources. */
#include "sources/source.h"
#include "base/clock.h"
#include "sources/ptrace/engine.h"
#include "sources/sampler/sampler.h"

enum {
    BORROWING_SPACING = 20 /* ptrace is held for one part in this many of the time, at most */
};

struct sampling {
    struct source source;
    struct sink sink;
    struct source_context *context;
    struct sample_needs needs;
    struct sampler *sampler;
    struct sink borrowed; /* for an engine that is made for one round of snapshots */
    uint64_t borrows_from;
    VEC(const struct thread *) threads; /* by index, for a sampler that takes another's place */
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
    source->next_tick = clock_now();
    return true;
}

static void pass_snapshot(struct sink *sink, const struct event *event)
{
    if (event->type == EVENT_SNAPSHOT)
        sink_send(sampler_sink(CONTAINER_OF(sink, struct sampling, borrowed)->sampler), event);
}

/* If a debugger has a process, its stacks stay cut short for now. */
static void borrow_engine(struct sampling *sampling)
{
    uint64_t start = clock_now();
    if (start < sampling->borrows_from)
        return;
    struct engine *engine = engine_create(&(struct engine_config){.sink = &sampling->borrowed});
    struct error error;
    pid_list pids = {0};
    sampler_list_wishes(sampling->sampler, &pids);
    vec_for_each (pid, &pids)
        engine_attach(engine, *pid, &error);
    vec_deinit(&pids);
    engine_snapshot(engine, sampler_wants_snapshot, sampling->sampler);
    engine_destroy(engine);
    sampling->borrows_from = start + BORROWING_SPACING * (clock_now() - start);
}

static void take_snapshots(struct sampling *sampling)
{
    if (!sampler_take_wish_for_snapshots(sampling->sampler))
        return;
    if (sampling->context->engine)
        engine_snapshot(sampling->context->engine, sampler_wants_snapshot, sampling->sampler);
    else
        borrow_engine(sampling);
}

static void tick(struct source *source)
{
    struct sampling *sampling = sampling_of(source);
    source->next_tick = sampler_tick(sampling->sampler);
    take_snapshots(sampling);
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
                   .events = context->is_untraced ? 0 : events,
                   .start = start,
                   .tick = tick,
                   .ready = drain,
                   .fd = -1,
                   .retune = retune,
                   .measure = measure,
                   .stop = stop,
                   .destroy = destroy},
        .sink = {accept},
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
