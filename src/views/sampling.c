#include "views/sampling.h"

#include "base/clock.h"

static struct sampling *sampling_of(struct view *view)
{
    return CONTAINER_OF(view, struct sampling, view);
}

static void accept(struct sink *sink, const struct event *event)
{
    struct sampling *sampling = CONTAINER_OF(sink, struct sampling, sink);
    if (event->type != EVENT_SAMPLE && event->type != EVENT_PAUSE)
        sink_send(sampler_sink(sampling->sampler), event);
    sink_send(sampling->analysis, event);
}

static bool start(struct view *view, struct error *error)
{
    struct sampler *sampler = sampling_of(view)->sampler;
    if (!sampler_start(sampler, error))
        return false;
    view->fd = sampler_fd(sampler);
    view->next_tick = clock_now();
    return true;
}

static void tick(struct view *view, uint64_t now UNUSED)
{
    struct sampling *sampling = sampling_of(view);
    view->next_tick = sampler_tick(sampling->sampler);
    if (sampler_wants_snapshots(sampling->sampler))
        engine_snapshot(sampling->session->engine, sampler_wants_snapshot, sampling->sampler);
}

static void drain(struct view *view)
{
    sampler_drain(sampling_of(view)->sampler);
}

static void stop(struct view *view)
{
    sampler_stop(sampling_of(view)->sampler);
}

bool sampling_configure(struct options *options, const char *name, unsigned default_rate,
                        struct error *error)
{
    if (options->has_selector || call_filter_is_active(&options->filter) || options->paths.count)
        return fail(error,
                    "%s samples and traces no calls, so it takes no selector or filter; "
                    "to time chosen calls, use -c or --tree",
                    name);
    if (!options->sample_rate)
        options->sample_rate = default_rate;
    options->samples = true;
    return true;
}

void sampling_init(struct sampling *sampling, struct session *session, struct sink *analysis,
                   struct sampler_config config)
{
    config.sink = session->events;
    config.original_pc = engine_original_pc;
    if (session->options->system) {
        config.collector = session->collector;
        config.scope = session->scope;
    }
    if (!config.period)
        config.period = NS_PER_SECOND / session->options->sample_rate;
    *sampling = (struct sampling){
        .sink = {accept},
        .session = session,
        .sampler = sampler_create(&config),
        .analysis = analysis,
    };
    sampling->view = (struct view){
        .sink = &sampling->sink,
        .events = THREAD_EVENTS | EVENT_BIT(EVENT_EXEC) | EVENT_BIT(EVENT_SNAPSHOT) |
                  EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_PAUSE) |
                  EVENT_BIT(EVENT_THREAD_EXITING),
        .start = start,
        .tick = tick,
        .ready = drain,
        .fd = -1,
        .stop = stop,
    };
}

void sampling_deinit(struct sampling *sampling)
{
    sampler_destroy(sampling->sampler);
}
