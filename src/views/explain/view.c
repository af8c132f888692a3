/* --explain. */
#include "views/view.h"

#include "base/clock.h"
#include "views/explain/suggestions.h"

enum {
    DEFAULT_RATE = 199
};

struct explain_state {
    struct view view;
    struct sink sink;
    struct session *session;
    struct explainer *explainer;
    struct explainer *commands_own; /* without the children, if nobody asked for those */
    struct deadlock_finder *deadlocks;
    struct process_tree processes; /* only of a command */
    uint64_t sampled_time;
};

static struct explain_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct explain_state, view);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct explain_state *state = CONTAINER_OF(sink, struct explain_state, sink);
    struct session *session = state->session;
    unsigned bit = EVENT_BIT(event->type);
    if (event->type == EVENT_SAMPLED)
        state->sampled_time += event->sampled_time;
    if (bit & EXPLAINER_EVENTS)
        sink_send(explainer_sink(state->explainer), event);
    if ((bit & EXPLAINER_EVENTS) && session->options->ends_with_command &&
        event->thread->pid == session->command)
        sink_send(explainer_sink(state->commands_own), event);
    if (bit & DEADLOCK_EVENTS)
        sink_send(deadlock_finder_sink(state->deadlocks), event);
    if ((bit & PROCESS_TREE_EVENTS) && session->command)
        sink_send(&state->processes.sink, event);
    if (event->type == EVENT_THREAD_END && event->end.fate == THREAD_EXITED &&
        event->thread->tid == session->command && session->options->ends_with_command)
        session_finish(session);
}

static void report(struct view *view, const struct period *period)
{
    struct explain_state *state = state_of(view);
    struct session *session = state->session;
    struct explanation_report report = {
        .findings = {.processes = &state->processes},
        .elapsed = period->end - session->start_time,
    };
    explainer_conclude(state->explainer, state->sampled_time, &report.findings.explanation);
    const struct explanation *all = &report.findings.explanation;
    struct jam *jam = &report.findings.jam;
    *jam = deadlock_finder_conclude(state->deadlocks, state->sampled_time, all->is_quiet);
    jam->is_certain |= all->is_quiet && !all->sleeper.time;
    process_tree_finish(&state->processes, period->end);
    struct explanation own;
    explainer_conclude(state->commands_own, state->sampled_time, &own);
    report.has_children = session->options->ends_with_command
                              ? children_set_the_time(&state->processes)
                              : session->options->engine.follow_forks;
    if (session->options->ends_with_command && !report.has_children)
        report.findings.explanation = own;
    state->sampled_time = 0;
    suggest_commands(&report, session->options);
    if (session->format == FORMAT_JSON) {
        explanation_write_json(session->out, &report);
    } else {
        period_write_heading(session, period);
        explanation_write_text(session->out, &report);
    }
    jam_deinit(&report.findings.jam);
}

static void destroy(struct view *view)
{
    explainer_destroy(state_of(view)->explainer);
    explainer_destroy(state_of(view)->commands_own);
    deadlock_finder_destroy(state_of(view)->deadlocks);
    process_tree_deinit(&state_of(view)->processes);
    free(state_of(view));
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct explain_state *state = NEW(struct explain_state);
    *state = (struct explain_state){
        .view = {.sink = &state->sink,
                 .events = EXPLAINER_EVENTS | EVENT_BIT(EVENT_PROCESS) | EVENT_BIT(EVENT_SAMPLED),
                 .report = report,
                 .destroy = destroy},
        .sink = {accept_event},
        .session = session,
        .explainer = explainer_create(),
        .commands_own = explainer_create(),
        .deadlocks = deadlock_finder_create(),
    };
    process_tree_init(&state->processes);
    return &state->view;
}

static void needs(const struct options *options, enum output_format format UNUSED,
                  struct needs *needs)
{
    need_samples(
        options, DEFAULT_RATE,
        (struct sample_needs){.on_cpu = true, .off_cpu = true, .causes = true, .tasks = true},
        needs);
    needs->facts |= FACT_PROCESSES;
}

static const struct view_type explain_view = {
    .name = "--explain",
    .examples = "  xtrace --explain PID\n      where three seconds of its time go\n"
                "  xtrace --explain make\n      the same for a whole command, with its children\n",
    .formats = TEXT_AND_JSON,
    .honours = USE_RATE | USE_INTERVAL,
    .refusals = REFUSALS(SAMPLES_NO_CALLS("--explain"),
                         {USE_TOP | USE_BY | USE_HISTOGRAM,
                          "--explain takes no --top, --by or --histogram; --profile=wall does"}),
    .has_title = true,
    .follows_command = true,
    .takes_pid = true,
    .default_duration = 3 * NS_PER_SECOND,
    .needs = needs,
    .create = create,
};

static const struct option_row rows[] = {
    {0, "explain", NULL, "say where the time went, in a few lines", .view = &explain_view},
};

OPTION_GROUP(explain_options, "Profiles", rows);
