/* --kfunc: a source of counts for the summary. */
#include "sources/source.h"
#include "base/clock.h"
#include "sources/kfunc/kfunc.h"

struct kfunc_state {
    struct source source;
    struct source_context *context;
    struct kfunc_counter *counter;
};

static struct kfunc_state *state_of(struct source *source)
{
    return CONTAINER_OF(source, struct kfunc_state, source);
}

static bool start(struct source *source, struct error *error)
{
    struct kfunc_state *state = state_of(source);
    source->next_tick = clock_now();
    return kfunc_counter_start(state->counter, state->context->scope, error);
}

static void tick(struct source *source)
{
    source->next_tick = kfunc_counter_drain(state_of(source)->counter);
}

static void attempt(struct source *source, bool (*step)(struct kfunc_counter *, struct error *))
{
    struct kfunc_state *state = state_of(source);
    struct error error;
    if (!step(state->counter, &error))
        state->context->give_up(state->context, &error);
}

static void stop(struct source *source)
{
    attempt(source, kfunc_counter_stop);
}

static void measure(struct source *source)
{
    attempt(source, kfunc_counter_settle);
}

/* It may take seconds, so it waits until the last table is out. */
static void unhook(struct source *source)
{
    attempt(source, kfunc_counter_unhook);
}

static void destroy(struct source *source)
{
    kfunc_counter_destroy(state_of(source)->counter);
    free(state_of(source));
}

static struct source *create(struct source_context *context, const struct needs *needs UNUSED,
                             struct error *error)
{
    struct kfunc_config config = {
        .patterns = context->kernel_functions,
        .of_machine = context->is_machine,
        .follows_forks = context->follows_forks,
        .by_thread = context->by != BY_NOTHING,
        .collector = context->collector,
        .sink = context->events,
    };
    struct kfunc_counter *counter = kfunc_counter_create(&config, error);
    if (!counter)
        return NULL;
    struct kfunc_state *state = NEW(struct kfunc_state);
    *state = (struct kfunc_state){
        .source = {.start = start,
                   .tick = tick,
                   .stop = stop,
                   .measure = measure,
                   .finish = unhook,
                   .destroy = destroy},
        .context = context,
        .counter = counter,
    };
    return &state->source;
}

static bool is_needed(const struct needs *needs UNUSED, const struct source_context *context)
{
    return !pattern_list_is_empty(context->kernel_functions);
}

const struct source_type kfunc_source = {.is_needed = is_needed, .create = create};
