/* --event: a view that shows nothing, and feeds the live lines and the summary. */
#include "sources/perf/closer.h"
#include "sources/perf/counters.h"
#include "sources/perf/event_choice.h"
#include "sources/perf/perf_ring.h"
#include "views/view.h"

enum {
    FEW_TRACEPOINTS = 4,
    LIVE_RATE = 99, /* lines a second, for an event that occurs steadily */
};

struct events_state {
    struct view view;
    struct session *session;
    struct counters *counters;
    size_t tracepoint_count;
    bool has_user_only, has_sampled;
};

static struct events_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct events_state, view);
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
    struct session *session = state->session;
    const struct options *options = session->options;
    struct watch watch = {
        .event = event,
        .user_only = !sees_kernel && event->occurs != OCCURS_IN_KERNEL,
        .is_optional = !is_named,
    };
    /* The clocks run on in the kernel regardless. */
    state->has_user_only |=
        watch.user_only && (event->type != PERF_TYPE_SOFTWARE || event->occurs != OCCURS_STEADILY);
    state->tracepoint_count += event->type == PERF_TYPE_TRACEPOINT;
    state->has_sampled |= options->by && event->occurs == OCCURS_STEADILY;
    if (options_have_view(options, &summary_view))
        counters_add(state->counters, &watch, is_named);
    if (options_have_view(options, &live_view)) {
        watch.sink = session->events;
        watch.skips_own = true;
        watch.rate = LIVE_RATE;
        collector_watch(session->collector, &watch);
    }
}

static bool add_events(struct events_state *state, struct error *error)
{
    event_choice choice = {0};
    bool sees_kernel = may_watch_kernel();
    bool added =
        choose_events(&choice, &state->session->options->events, state->session->events, error);
    for (size_t i = 0; added && i < choice.count; i++) {
        const struct kernel_event *event = chosen_event_find(&choice.items[i], error);
        if (event)
            add_event(state, event, choice.items[i].is_named, sees_kernel);
        added = event != NULL;
    }
    vec_deinit(&choice);
    return added;
}

static bool start(struct view *view, struct error *error)
{
    struct events_state *state = state_of(view);
    return add_events(state, error) && counters_start(state->counters, error);
}

static void stop(struct view *view)
{
    counters_stop(state_of(view)->counters);
}

static void report(struct view *view, const struct period *period)
{
    if (period->is_last && state_of(view)->tracepoint_count > FEW_TRACEPOINTS)
        closer_start();
}

static void settle(struct view *view)
{
    struct events_state *state = state_of(view);
    struct sink *notices = state->session->events;
    if (state->has_user_only)
        sink_notice(notices, "what happens in the kernel is left out: kernel.perf_event_paranoid "
                             "forbids it; run xtrace with sudo");
    if (state->has_sampled)
        sink_notice(notices, "clocks and hardware counters are split by sampling, so only their "
                             "totals are exact");
    state->has_user_only = state->has_sampled = false;
    counters_send(state->counters);
}

static void destroy(struct view *view)
{
    counters_destroy(state_of(view)->counters);
    free(state_of(view));
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct counters_config config = {session->events, session->scope,
                                     session->options->by ? session->collector : NULL};
    struct events_state *state = NEW(struct events_state);
    *state = (struct events_state){
        .view =
            {.start = start, .stop = stop, .settle = settle, .report = report, .destroy = destroy},
        .session = session,
        .counters = counters_create(&config),
    };
    return &state->view;
}

const struct view_type events_source = {.name = "--event", .create = create};
