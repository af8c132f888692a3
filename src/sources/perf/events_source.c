/* --event: tracepoints and counters, as hits or as counts. */
#include "sources/perf/closer.h"
#include "sources/perf/counters.h"
#include "sources/perf/event_choice.h"
#include "sources/perf/perf_ring.h"
#include "sources/source.h"

enum {
    FEW_TRACEPOINTS = 4,
    LIVE_RATE = 99, /* lines a second, for an event that occurs steadily */
};

struct events_state {
    struct source source;
    struct source_context *context;
    struct counters *counters;
    unsigned facts;
    size_t tracepoint_count;
    bool has_user_only, has_sampled;
};

static struct events_state *state_of(struct source *source)
{
    return CONTAINER_OF(source, struct events_state, source);
}

static bool may_watch_kernel(void)
{
    struct perf_event_attr attributes = perf_software_event(PERF_COUNT_SW_DUMMY);
    attributes.exclude_kernel = false;
    return perf_can_open(&attributes);
}

static void add_event(struct events_state *state, const struct kernel_event *event, bool is_named,
                      bool sees_kernel)
{
    struct source_context *context = state->context;
    struct watch watch = {
        .event = event,
        .user_only = !sees_kernel && event->occurs != OCCURS_IN_KERNEL,
        .is_optional = !is_named,
    };
    /* The clocks run on in the kernel regardless. */
    state->has_user_only |=
        watch.user_only && (event->type != PERF_TYPE_SOFTWARE || event->occurs != OCCURS_STEADILY);
    state->tracepoint_count += event->type == PERF_TYPE_TRACEPOINT;
    state->has_sampled |= context->by && event->occurs == OCCURS_STEADILY;
    if (state->facts & FACT_KERNEL_COUNTS)
        counters_add(state->counters, &watch, is_named);
    if (state->facts & FACT_KERNEL_HITS) {
        watch.sink = context->events;
        watch.skips_own = true;
        watch.rate = LIVE_RATE;
        collector_watch(context->collector, &watch);
    }
}

static bool add_events(struct events_state *state, struct error *error)
{
    event_choice choice = {0};
    bool sees_kernel = may_watch_kernel();
    bool added =
        choose_events(&choice, state->context->kernel_events, state->context->events, error);
    for (size_t i = 0; added && i < choice.count; i++) {
        const struct kernel_event *event = chosen_event_find(&choice.items[i], error);
        if (event)
            add_event(state, event, choice.items[i].is_named, sees_kernel);
        added = event != NULL;
    }
    vec_deinit(&choice);
    return added;
}

static bool start(struct source *source, struct error *error)
{
    struct events_state *state = state_of(source);
    return add_events(state, error) && counters_start(state->counters, error);
}

static void stop(struct source *source)
{
    counters_stop(state_of(source)->counters);
}

static void finish(struct source *source)
{
    if (state_of(source)->tracepoint_count > FEW_TRACEPOINTS)
        closer_start();
}

static void measure(struct source *source)
{
    struct events_state *state = state_of(source);
    struct sink *notices = state->context->events;
    if (state->has_user_only)
        sink_notice(notices, "what happens in the kernel is left out: kernel.perf_event_paranoid "
                             "forbids it; run xtrace with sudo");
    if (state->has_sampled)
        sink_notice(notices, "clocks and hardware counters are split by sampling, so only their "
                             "totals are exact");
    state->has_user_only = state->has_sampled = false;
    counters_send(state->counters);
}

static void destroy(struct source *source)
{
    counters_destroy(state_of(source)->counters);
    free(state_of(source));
}

static struct source *create(struct source_context *context, const struct needs *needs,
                             struct error *error UNUSED)
{
    struct counters_config config = {context->events, context->scope,
                                     context->by ? context->collector : NULL};
    perf_scope_find_core_kinds(context->scope, PERF_EVENT_SOURCES);
    struct events_state *state = NEW(struct events_state);
    *state = (struct events_state){
        .source = {.start = start,
                   .stop = stop,
                   .measure = measure,
                   .finish = finish,
                   .destroy = destroy},
        .context = context,
        .facts = needs->facts,
        .counters = counters_create(&config),
    };
    return &state->source;
}

static bool is_needed(const struct needs *needs UNUSED, const struct source_context *context)
{
    return !pattern_list_is_empty(context->kernel_events);
}

const struct source_type kernel_events_source = {.is_needed = is_needed, .create = create};
