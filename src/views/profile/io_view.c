/* --profile=io. */
#include "decode/operands.h"
#include "views/path_output.h"
#include "views/profile/io_profile.h"
#include "views/profile/view.h"

struct io_profile_state {
    struct view view;
    struct session *session;
    struct io_profile profile;
};

static struct io_profile_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct io_profile_state, view);
}

static void prepare(struct view *view UNUSED, struct callee *callee)
{
    io_profile_prepare(callee);
}

static void report(struct view *view, const struct period *period)
{
    struct io_profile_state *state = state_of(view);
    struct path_report report = {
        .title = "I/O",
        .type = "profile",
        .profile = "io",
        .tree = &state->profile.paths,
        .metrics = {[IO_PROFILE_BYTES] = {"bytes", UNIT_BYTES},
                    [IO_PROFILE_CALLS] = {"calls", UNIT_COUNT},
                    [IO_PROFILE_READ] = {"read", UNIT_BYTES},
                    [IO_PROFILE_WRITTEN] = {"written", UNIT_BYTES},
                    [IO_PROFILE_TIME] = {"time", UNIT_NANOSECONDS}},
        .weight = IO_PROFILE_BYTES,
        .folded_weight = IO_PROFILE_BYTES,
        .shape = path_output_shape(state->session, PROFILE_THRESHOLD),
    };
    path_output_write(state->session, &report, period);
    io_profile_reset(&state->profile);
}

static void destroy(struct view *view)
{
    io_profile_deinit(&state_of(view)->profile);
    free(state_of(view));
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    const struct options *options = session->options;
    struct io_profile_state *state = NEW(struct io_profile_state);
    state->session = session;
    io_profile_init(&state->profile, options->by, options->filter, options->path_limit);
    state->view = (struct view){
        .sink = &state->profile.sink,
        .events = CALL_EVENTS,
        .prepare = prepare,
        .report = report,
        .destroy = destroy,
    };
    return &state->view;
}

/* -e trace= narrows it. */
static void choose_syscalls(const struct options *options, struct syscall_set *syscalls)
{
    syscall_set_add_if(syscalls, syscall_moves_data);
    if (options->has_selector)
        syscall_set_intersect(syscalls, &options->syscalls);
}

static bool check(const struct options *options, const struct output *output, struct error *error)
{
    struct syscall_set syscalls = {0};
    choose_syscalls(options, &syscalls);
    bool has_idle_probes = options->views.count == 1 && !probe_selection_is_empty(&options->probes);
    if (has_idle_probes || syscall_set_is_empty(&syscalls))
        return fail(error, "--profile=io counts only the syscalls that read or write; "
                           "choose among them with -e trace= or -P");
    return path_output_check(options, output, error);
}

static void needs(const struct options *options, enum output_format format UNUSED,
                  struct needs *needs)
{
    choose_syscalls(options, &needs->calls.syscalls);
    need_filtered_calls(options, needs);
    needs->calls.results = needs->calls.durations = true;
    needs->calls.stacks = true;
    needs->facts = FACT_DEBUG_DATA;
}

const struct view_type io_profile_view = {
    .name = "--profile=io",
    .formats = PATH_FORMATS,
    .honours = USE_CALLS | USE_PATHS,
    .refusals = REFUSALS({USE_HISTOGRAM, "--profile=io has no histograms; use -c --histogram"}),
    .has_title = true,
    .check = check,
    .needs = needs,
    .create = create,
};
