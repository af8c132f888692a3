/* --stalls. */
#include "views/record/view.h"
#include "base/clock.h"
#include "views/stalls/stall_report.h"

enum {
    DEFAULT_RATE = 199,
    SAMPLES_IN_A_STALL = 4,
    HIGHEST_RATE = 2000,
};

struct stall_settings {
    uint64_t shortest;
};

DECLARE_SETTINGS(stall, stall_settings)

const struct settings_type stall_settings_type = {sizeof(struct stall_settings),
                                                  &(const struct stall_settings){50 * NS_PER_MS}};

struct stalls_state {
    struct view view;
    struct sink sink;
    struct session *session;
    struct stalls stalls;
    bool has_seen_loop;
};

static struct stalls_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct stalls_state, view);
}

/* --trigger takes any poll for a loop's wait, and so misses a stall that is spent in one. */
static void accept_event(struct sink *sink, const struct event *event)
{
    struct stalls_state *state = CONTAINER_OF(sink, struct stalls_state, sink);
    uint64_t trigger = record_settings(state->session->options)->slower;
    size_t known = state->stalls.found.count;
    sink_send(&state->stalls.sink, event);
    if (trigger && state->stalls.found.count > known &&
        vec_last(&state->stalls.found)->duration >= trigger)
        session_finish(state->session);
}

static void report(struct view *view, const struct period *period)
{
    struct stalls_state *state = state_of(view);
    struct session *session = state->session;
    state->has_seen_loop |= state->stalls.turns > 0;
    if (!state->has_seen_loop) {
        sink_notice(session->notices, "no thread waited in epoll, poll, select or io_uring: there "
                                      "is no event loop, or it is stuck; --explain shows where");
    } else if (session->format == FORMAT_JSON) {
        stalls_write_json(session, &state->stalls);
    } else {
        period_write_heading(session, period);
        stalls_write_text(session, &state->stalls);
    }
    stalls_reset(&state->stalls);
}

static void destroy(struct view *view)
{
    stalls_deinit(&state_of(view)->stalls);
    free(state_of(view));
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct stalls_state *state = NEW(struct stalls_state);
    state->session = session;
    state->sink.accept = accept_event;
    stalls_init(&state->stalls, stall_settings(session->options)->shortest);
    state->view = (struct view){
        .sink = &state->sink, .events = STALL_EVENTS, .report = report, .destroy = destroy};
    return &state->view;
}

static void needs(const struct options *options, enum output_format format UNUSED,
                  struct needs *needs)
{
    struct error never;
    uint64_t rate = SAMPLES_IN_A_STALL * NS_PER_SECOND / stall_settings(options)->shortest;
    syscall_set_parse(&needs->calls.syscalls, LOOP_SYSCALLS, &never);
    needs->calls.durations = true;
    need_samples(options, (unsigned)min_u64(max_u64(rate, DEFAULT_RATE), HIGHEST_RATE),
                 (struct sample_needs){.on_cpu = true, .off_cpu = true, .causes = true}, needs);
}

static const struct view_type stalls_view = {
    .name = "--stalls",
    .examples =
        "  xtrace --stalls -p PID\n      what blocks its event loop, until Ctrl-C\n"
        "  xtrace --stalls=5ms --interval 10 -f -p nginx\n      shorter ones, in every worker\n",
    .formats = TEXT_AND_JSON,
    .honours = USE_RATE | USE_INTERVAL | USE_TOP,
    .refusals = REFUSALS(CHOOSES_OWN_CALLS("--stalls"),
                         {USE_BY, "--stalls names each stall's thread, and takes no --by"}),
    .has_title = true,
    .needs = needs,
    .create = create,
};

static bool choose_stalls(struct options *options, const char *value, struct error *error)
{
    uint64_t *shortest = &edit_stall_settings(options)->shortest;
    options_add_view(options, &stalls_view);
    return !value || (parse_duration(value, NS_PER_MS, shortest, error) &&
                      (*shortest || fail(error, "a stall must be longer than nothing")));
}

static const struct option_row rows[] = {
    {0, "stalls", "[DURATION]", "show what keeps an event loop from its wait for 50ms or more",
     .apply = choose_stalls},
};

OPTION_GROUP(stalls_options, "Profiles", rows);
