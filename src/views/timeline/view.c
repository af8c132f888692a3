#include "views/timeline/view.h"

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

static void needs(const struct options *options, enum output_format format UNUSED,
                  struct needs *needs)
{
    need_selected_calls(options, needs);
    needs->calls.results = needs->calls.durations = true;
}

const struct view_type timeline_view = {
    .name = "a timeline",
    .formats = FORMAT_BIT(FORMAT_PERFETTO),
    .honours = USE_CALLS | USE_DEPTH,
    .refusals = REFUSALS({USE_HISTOGRAM, "a timeline has no histograms; use -c --histogram"},
                         {USE_TOP | USE_BY | USE_PATH_SHAPE, TIMELINE_HAS_NO_SHAPE}),
    .shows_calls = true,
    .check = path_output_check,
    .needs = needs,
    .create = create,
};
