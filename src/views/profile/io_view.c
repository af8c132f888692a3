/* --profile=io. */
#include "views/path_output.h"
#include "views/profile/io_profile.h"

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
        .tree = &state->profile.paths,
        .metrics = {[IO_PROFILE_BYTES] = {"bytes", UNIT_BYTES},
                    [IO_PROFILE_CALLS] = {"calls", UNIT_COUNT},
                    [IO_PROFILE_READ] = {"read", UNIT_BYTES},
                    [IO_PROFILE_WRITTEN] = {"written", UNIT_BYTES},
                    [IO_PROFILE_TIME] = {"time", UNIT_NANOSECONDS}},
        .weight = IO_PROFILE_BYTES,
        .folded_weight = IO_PROFILE_BYTES,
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
static void select_transfers(struct options *options)
{
    for (size_t i = 0; i < abi_count; i++) {
        options->syscalls.beyond[i] = false;
        for (uint64_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++) {
            bool *named = &options->syscalls.named[i][number];
            *named = (*named || !options->has_selector) && io_profile_counts(abis[i], number);
        }
    }
}

static bool configure(struct options *options, struct error *error)
{
    if (options->histogram)
        return fail(error, "--profile=io has no histograms; use -c --histogram");
    select_transfers(options);
    if (!probe_selection_is_empty(&options->probes) || syscall_set_is_empty(&options->syscalls))
        return fail(error, "--profile=io counts only the syscalls that read or write; "
                           "choose among them with -e trace= or -P");
    return path_output_configure(options, PROFILE_THRESHOLD, error);
}

const struct view_type io_profile_view = {
    .name = "--profile=io",
    .formats = PATH_FORMATS,
    .honours = USE_CALLS,
    .reports_periods = true,
    .configure = configure,
    .create = create,
};
