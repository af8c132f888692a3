/* --processes. */
#include "views/view.h"

#include "views/processes/process_report.h"

enum {
    /* Past the first, the list is cut down to the second. */
    MOST_LISTED_WHOLE = 200,
    DEFAULT_LISTED = 40,
};

struct processes_state {
    struct view view;
    struct session *session;
    struct process_tree tree;
};

static struct processes_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct processes_state, view);
}

static void report(struct view *view, const struct period *period)
{
    const struct session *session = state_of(view)->session;
    struct process_tree *tree = &state_of(view)->tree;
    if (!period->is_last)
        return;
    process_tree_finish(tree, period->end);
    size_t most = session->options->top                  ? session->options->top
                  : tree->all.count <= MOST_LISTED_WHOLE ? MOST_LISTED_WHOLE
                                                         : DEFAULT_LISTED;
    if (session->format == FORMAT_JSON)
        processes_write_json(session->out, tree, session->start_time);
    else if (session->format == FORMAT_PERFETTO)
        processes_write_timeline(session->out, tree);
    else
        processes_write_text(session->out, tree, most);
}

static void destroy(struct view *view)
{
    process_tree_deinit(&state_of(view)->tree);
    free(state_of(view));
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct processes_state *state = NEW(struct processes_state);
    state->session = session;
    process_tree_init(&state->tree);
    state->view = (struct view){.sink = &state->tree.sink,
                                .events = PROCESS_TREE_EVENTS,
                                .report = report,
                                .destroy = destroy};
    return &state->view;
}

static void needs(const struct options *options UNUSED, enum output_format format UNUSED,
                  struct needs *needs)
{
    needs->facts = FACT_PROCESSES;
}

static const struct view_type processes_view = {
    .name = "--processes",
    .examples = "  xtrace --processes make -j8\n      the steps of a build, and the chain that set "
                "its time\n"
                "  xtrace --processes -o build.pftrace make -j8\n      the same as a timeline\n",
    .formats = TEXT_AND_JSON | FORMAT_BIT(FORMAT_PERFETTO),
    .honours = USE_TOP,
    .refusals = REFUSALS(
        {USE_CALLS, "--processes traces no calls, so it takes no selector or filter; add -c"},
        {USE_BY | USE_HISTOGRAM | USE_INTERVAL,
         "--processes is one tree, and takes no --by, --histogram or --interval"}),
    .has_title = true,
    .follows_forks = true,
    .needs = needs,
    .create = create,
};

static const struct option_row rows[] = {
    {0, "processes", NULL, "show the tree of processes, and the chain that set its time",
     .view = &processes_view},
};

OPTION_GROUP(processes_options, "Profiles", rows);
