/* --tree. */
#include "views/path_output.h"
#include "views/tree/call_tree.h"

struct tree_state {
    struct view view;
    struct session *session;
    struct call_tree *tree;
};

static struct tree_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct tree_state, view);
}

static void look_at_stacks(struct view *view)
{
    engine_snapshot(state_of(view)->session->engine, call_tree_wants_snapshot,
                    state_of(view)->tree);
}

static bool start(struct view *view, struct error *error UNUSED)
{
    look_at_stacks(view);
    return true;
}

static void report(struct view *view, const struct period *period)
{
    struct tree_state *state = state_of(view);
    if (!period->is_last)
        look_at_stacks(view);
    struct path_report report = {
        .title = "Call tree",
        .type = "tree",
        .tree = call_tree_paths(state->tree, period->end),
        .metrics = {[TREE_CALLS] = {"calls", UNIT_COUNT, .is_own = true},
                    [TREE_TIME] = {"time", UNIT_NANOSECONDS}},
        .weight = TREE_TIME,
        .folded_weight = TREE_CALLS,
    };
    path_output_write(state->session, &report, period);
    call_tree_reset(state->tree);
}

static void destroy(struct view *view)
{
    call_tree_destroy(state_of(view)->tree);
    free(state_of(view));
}

static struct view *create(struct session *session, struct error *error)
{
    const struct options *options = session->options;
    if (options->format == FORMAT_PERFETTO)
        return timeline_view.create(session, error);
    struct tree_state *state = NEW(struct tree_state);
    state->session = session;
    state->tree = call_tree_create(&(struct call_tree_config){
        .by = options->by,
        .filter = options->filter,
        .path_limit = options->path_limit,
        .sees_all = options->probes.main_functions && options->probes.is_default,
    });
    state->view = (struct view){
        .sink = call_tree_sink(state->tree),
        .events = CALL_EVENTS | GOROUTINE_EVENTS | THREAD_EVENTS | EVENT_BIT(EVENT_EXEC) |
                  EVENT_BIT(EVENT_SNAPSHOT),
        .start = start,
        .stop = look_at_stacks,
        .report = report,
        .destroy = destroy,
    };
    return &state->view;
}

static bool configure(struct options *options, struct error *error)
{
    if (options->histogram)
        return fail(error, "--tree has no histograms; use -c --histogram");
    options->probes.main_functions = !options->has_selector;
    options->engine.wrapping = options->format == FORMAT_PERFETTO ? WRAP_NO_CALLS : WRAP_CALLS;
    return options->format == FORMAT_PERFETTO ? timeline_view.configure(options, error)
                                              : path_output_configure(options, 0, error);
}

const struct view_type tree_view = {
    .name = "--tree",
    .formats = PATH_FORMATS | FORMAT_BIT(FORMAT_PERFETTO),
    .honours = USE_CALLS,
    .shows_calls = true,
    .reports_periods = true,
    .configure = configure,
    .create = create,
};
