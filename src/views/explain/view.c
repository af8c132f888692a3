/* --explain. */
#include "base/clock.h"
#include "views/explain/suggestions.h"
#include "views/sampling.h"

enum {
    DEFAULT_RATE = 199
};

#define DEFAULT_DURATION (3 * NS_PER_SECOND)

struct explain_state {
    struct sampling sampling;
    struct explainer *explainer;
};

static struct explain_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct explain_state, sampling.view);
}

static void report(struct view *view, const struct period *period)
{
    struct explain_state *state = state_of(view);
    struct session *session = state->sampling.session;
    struct explanation_report report = {.elapsed = period->end - session->start_time};
    sampler_flush(state->sampling.sampler);
    explainer_conclude(state->explainer, sampler_take_elapsed(state->sampling.sampler),
                       &report.explanation);
    suggest_commands(&report, session->options);
    if (session->options->format == FORMAT_JSON) {
        explanation_write_json(session->out, &report);
    } else {
        period_write_heading(session, period);
        explanation_write_text(session->out, &report);
    }
}

static void destroy(struct view *view)
{
    struct explain_state *state = state_of(view);
    sampling_deinit(&state->sampling);
    explainer_destroy(state->explainer);
    free(state);
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct explain_state *state = NEW(struct explain_state);
    state->explainer = explainer_create();
    sampling_init(&state->sampling, session, explainer_sink(state->explainer),
                  (struct sampler_config){.on_cpu = true, .off_cpu = true});
    state->sampling.view.report = report;
    state->sampling.view.destroy = destroy;
    return &state->sampling.view;
}

static bool configure(struct options *options, struct error *error)
{
    if (options->top || options->by || options->histogram)
        return fail(error, "--explain takes no --top, --by or --histogram; --profile=wall does");
    if (!options->command && !options->duration && !options->interval)
        options->duration = DEFAULT_DURATION;
    return sampling_configure(options, "--explain", DEFAULT_RATE, error);
}

const struct view_type explain_view = {
    .name = "--explain",
    .formats = TEXT_AND_JSON,
    .takes_pid = true,
    .reports_periods = true,
    .configure = configure,
    .create = create,
};
