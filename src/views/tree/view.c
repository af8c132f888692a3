/* --tree. */
#include "views/timeline/view.h"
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
    struct tree_state *state = state_of(view);
    state->session->requests->snapshot(state->session, call_tree_wants_snapshot, state->tree);
}

static void start(struct view *view, uint64_t now UNUSED)
{
    look_at_stacks(view);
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
        .resolution = TREE_RESOLUTION,
        .folded_weight = TREE_CALLS,
        .shape = path_output_shape(state->session, 0),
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
    if (session->format == FORMAT_PERFETTO)
        return timeline_view.create(session, error);
    struct tree_state *state = NEW(struct tree_state);
    state->session = session;
    state->tree = call_tree_create(&(struct call_tree_config){
        .by = options->by,
        .filter = options->filter,
        .path_limit = options->path_limit,
        .sees_all = !options->has_selector && options->probes.is_default,
    });
    state->view = (struct view){
        .sink = call_tree_sink(state->tree),
        .events = CALL_EVENTS | GOROUTINE_EVENTS | THREAD_EVENTS | EVENT_BIT(EVENT_EXEC) |
                  EVENT_BIT(EVENT_SNAPSHOT) | EVENT_BIT(EVENT_COUNTED),
        .start = start,
        .stop = look_at_stacks,
        .report = report,
        .destroy = destroy,
    };
    return &state->view;
}

static bool check(const struct options *options, const struct output *output, struct error *error)
{
    bool shapes_paths =
        options->top || options->by || options->threshold_chosen || options->shape.by_callers;
    if (output->format == FORMAT_PERFETTO && shapes_paths && options->outputs.count == 1)
        return fail(error, TIMELINE_HAS_NO_SHAPE);
    return path_output_check(options, output, error);
}

static void needs(const struct options *options, enum output_format format, struct needs *needs)
{
    struct call_needs *calls = &needs->calls;
    need_selected_calls(options, needs);
    calls->probes.main_functions = !options->has_selector;
    calls->probes.is_default = calls->each_call = calls->durations = true;
    calls->paths_will_do = !call_filter_is_active(&options->filter);
    calls->purpose = "functions";
    calls->callers = true;
    calls->results = format == FORMAT_PERFETTO;
    needs->facts |= FACT_DEBUG_DATA;
}

static const struct view_type tree_view = {
    .name = "--tree",
    .examples = "  xtrace --tree --threshold 1 ./program\n      the paths that take at least 1% of "
                "the time\n"
                "  xtrace --tree --callers=malloc ./program\n      the paths that lead to malloc\n"
                "  xtrace --tree -o run.pftrace ./program\n      a timeline\n",
    .formats = PATH_FORMATS | FORMAT_BIT(FORMAT_PERFETTO),
    .honours = USE_CALLS | USE_PATHS,
    .refusals = REFUSALS({USE_HISTOGRAM, "--tree has no histograms; use -c --histogram"}),
    .shows_calls = true,
    .has_title = true,
    .check = check,
    .needs = needs,
    .create = create,
};

static const struct option_row rows[] = {
    {0, "tree", NULL, "show every call by its path, with counts and times", .view = &tree_view},
};

OPTION_GROUP(tree_options, "How to show it", rows);
