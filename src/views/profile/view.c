/* --profile=cpu, offcpu and wall. */
#include "views/path_output.h"
#include "views/profile/profile_report.h"
#include "views/sampling.h"

enum {
    DEFAULT_RATE = 99
};

struct profile_state {
    struct sampling sampling;
    struct profile profile;
    const char *title;
    bool off_cpu;
};

static struct profile_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct profile_state, sampling.view);
}

static void write_extras(const struct profile_state *state, const struct period *period)
{
    const struct session *session = state->sampling.session;
    const struct options *options = session->options;
    uint64_t elapsed = period->end - session->start_time;
    if (options->format == FORMAT_JSON) {
        profile_write_reasons_json(session->out, &state->profile, elapsed);
        if (options->histogram)
            profile_write_histograms_json(session->out, &state->profile, elapsed);
    } else if (options->format == FORMAT_TEXT && state->off_cpu) {
        profile_write_reasons_text(session->out, &state->profile);
        profile_write_histograms_text(session->out, &state->profile);
    }
}

static void report(struct view *view, const struct period *period)
{
    struct profile_state *state = state_of(view);
    sampler_flush(state->sampling.sampler);
    struct path_report report = {
        .title = state->title,
        .type = "profile",
        .tree = &state->profile.paths,
        .metrics = {{"time", UNIT_NANOSECONDS}},
    };
    path_output_write(state->sampling.session, &report, period);
    write_extras(state, period);
    profile_reset(&state->profile);
}

static void destroy(struct view *view)
{
    struct profile_state *state = state_of(view);
    sampling_deinit(&state->sampling);
    profile_deinit(&state->profile);
    free(state);
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    const struct options *options = session->options;
    struct sampler_config config = {
        .on_cpu = !options_have_view(options, &offcpu_profile_view),
        .off_cpu = !options_have_view(options, &cpu_profile_view),
        .kernel_frames = true,
        .pauses = options->histogram,
    };
    struct profile_state *state = NEW(struct profile_state);
    state->off_cpu = config.off_cpu;
    state->title = !config.off_cpu ? "CPU time"
                   : config.on_cpu ? "Wall-clock time"
                                   : "Off-CPU time";
    profile_init(&state->profile, options->by, options->path_limit);
    sampling_init(&state->sampling, session, &state->profile.sink, config);
    state->sampling.view.report = report;
    state->sampling.view.destroy = destroy;
    return &state->sampling.view;
}

static bool configure(struct options *options, struct error *error)
{
    if (options->histogram && options_have_view(options, &cpu_profile_view))
        return fail(error, "--histogram is of waits; use it with --profile=offcpu or wall");
    if (options->histogram && !(FORMAT_BIT(options->format) & TEXT_AND_JSON))
        return fail(error, "--histogram can be written only as text or json");
    if (options->histogram && options->system)
        return fail(error,
                    "--histogram of waits cannot be used with --system; give a command or -p PID");
    if (options->system && !options->by)
        options->by = BY_COMM;
    return sampling_configure(options, "--profile", DEFAULT_RATE, error) &&
           path_output_configure(options, PROFILE_THRESHOLD, error);
}

#define PROFILE_VIEW(kind)                                                           \
    {                                                                                \
        .name = "--profile=" kind, .formats = PATH_FORMATS, .reports_periods = true, \
        .takes_system = true, .configure = configure, .create = create,              \
    }

const struct view_type cpu_profile_view = PROFILE_VIEW("cpu");
const struct view_type offcpu_profile_view = PROFILE_VIEW("offcpu");
const struct view_type wall_profile_view = PROFILE_VIEW("wall");
