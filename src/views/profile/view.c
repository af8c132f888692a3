/* --profile=cpu, offcpu and wall. */
#include "views/profile/view.h"

#include "views/path_output.h"
#include "views/profile/profile_report.h"

enum {
    DEFAULT_RATE = 99
};

struct profile_state {
    struct view view;
    struct session *session;
    struct profile profile;
    const char *kind, *title;
    bool off_cpu;
};

static struct profile_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct profile_state, view);
}

static void write_extras(const struct profile_state *state, const struct period *period)
{
    const struct session *session = state->session;
    const struct options *options = session->options;
    uint64_t elapsed = period->end - session->start_time;
    if (session->format == FORMAT_JSON) {
        profile_write_reasons(session->out, true, &state->profile, elapsed);
        if (options->histogram)
            profile_write_histograms_json(session->out, &state->profile, elapsed);
    } else if (session->format == FORMAT_TEXT && state->off_cpu) {
        profile_write_reasons(session->out, false, &state->profile, elapsed);
        profile_write_histograms_text(session->out, &state->profile);
    }
}

static void report(struct view *view, const struct period *period)
{
    struct profile_state *state = state_of(view);
    struct path_report report = {
        .title = state->title,
        .type = "profile",
        .profile = state->kind,
        .tree = &state->profile.paths,
        .metrics = {{"time", UNIT_NANOSECONDS}},
        .sample_count = state->profile.sample_count,
        .shape = path_output_shape(state->session, PROFILE_THRESHOLD),
    };
    path_output_write(state->session, &report, period);
    write_extras(state, period);
    profile_reset(&state->profile);
}

static void destroy(struct view *view)
{
    struct profile_state *state = state_of(view);
    profile_deinit(&state->profile);
    free(state);
}

static struct view *create(struct session *session, const char *kind, const char *title,
                           bool off_cpu)
{
    const struct options *options = session->options;
    struct profile_state *state = NEW(struct profile_state);
    *state = (struct profile_state){
        .view = {.sink = &state->profile.sink,
                 .events = EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_PAUSE),
                 .report = report,
                 .destroy = destroy},
        .session = session,
        .kind = kind,
        .title = title,
        .off_cpu = off_cpu,
    };
    profile_init(&state->profile, options->system && !options->by ? BY_COMM : options->by,
                 options->path_limit);
    return &state->view;
}

static bool check_waits(const struct options *options, const struct output *output,
                        struct error *error)
{
    if (options->histogram && options->outputs.count == 1 &&
        !(FORMAT_BIT(output->format) & TEXT_AND_JSON))
        return fail(error, "--histogram can be written only as text or json");
    if (options->histogram && options->system)
        return fail(error,
                    "--histogram of waits cannot be used with --system; give a command or -p PID");
    return path_output_check(options, output, error);
}

#define PROFILE_VIEW(kind, title, on, off)                                                    \
    static void kind##_needs(const struct options *options, enum output_format format UNUSED, \
                             struct needs *needs)                                             \
    {                                                                                         \
        need_samples(options, DEFAULT_RATE,                                                   \
                     (struct sample_needs){.on_cpu = (on),                                    \
                                           .off_cpu = (off),                                  \
                                           .kernel_frames = true,                             \
                                           .pauses = (off) && options->histogram},            \
                     needs);                                                                  \
    }                                                                                         \
    static struct view *kind##_create(struct session *session, struct error *error UNUSED)    \
    {                                                                                         \
        return create(session, #kind, title, off);                                            \
    }                                                                                         \
    const struct view_type kind##_profile_view = {                                            \
        .name = "--profile=" #kind,                                                           \
        .examples = examples,                                                                 \
        .formats = PATH_FORMATS,                                                              \
        .honours = USE_PATHS | USE_RATE | ((off) ? USE_HISTOGRAM : 0),                        \
        .refusals = refusals,                                                                 \
        .has_title = true,                                                                    \
        .can_spare_ptrace = true,                                                             \
        .takes_system = true,                                                                 \
        .check = (off) ? check_waits : path_output_check,                                     \
        .needs = kind##_needs,                                                                \
        .create = kind##_create,                                                              \
    }

static const char examples[] =
    "  xtrace --profile --top 20 --duration 10 -p PID\n      the hottest functions\n"
    "  xtrace --profile -o cpu.svg ./program\n      a flame graph\n"
    "  xtrace --profile=offcpu -p PID\n      where it waits\n";

static const struct refusal refusals[] = {
    SAMPLES_NO_CALLS("--profile"),
    {USE_HISTOGRAM, "--histogram is of waits; use it with --profile=offcpu or wall"},
    {0},
};

PROFILE_VIEW(cpu, "CPU time", true, false);
PROFILE_VIEW(offcpu, "Off-CPU time", false, true);
PROFILE_VIEW(wall, "Wall-clock time", true, true);
