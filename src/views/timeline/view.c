/* --format=perfetto, with --tree or with no view at all. */
#include "views/path_output.h"
#include "views/timeline/timeline.h"

struct timeline_state {
    struct view view;
    struct timeline *timeline;
};

static void destroy(struct view *view)
{
    struct timeline_state *state = CONTAINER_OF(view, struct timeline_state, view);
    timeline_destroy(state->timeline);
    free(state);
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    const struct options *options = session->options;
    struct timeline_state *state = NEW(struct timeline_state);
    state->timeline = timeline_create(session->out, &options->filter, options->shape.depth);
    state->view = (struct view){
        .sink = timeline_sink(state->timeline),
        .events = CALL_EVENTS | GOROUTINE_EVENTS | THREAD_EVENTS | EVENT_BIT(EVENT_SIGNAL),
        .destroy = destroy,
    };
    return &state->view;
}

static bool configure(struct options *options, struct error *error)
{
    if (options->histogram)
        return fail(error, "a timeline has no histograms; use -c --histogram");
    if (options->top || options->by || options->threshold_chosen || options->shape.by_callers)
        return fail(error, "a timeline has no use for --top, --by, --threshold or --callers; "
                           "--slower and --depth make it smaller");
    return path_output_configure(options, 0, error);
}

const struct view_type timeline_view = {
    .name = "a timeline",
    .formats = FORMAT_BIT(FORMAT_PERFETTO),
    .honours = USE_CALLS,
    .shows_calls = true,
    .configure = configure,
    .create = create,
};
