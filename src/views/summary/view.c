/* -c and -C. */
#include "views/view.h"
#include "session/gate.h"

struct summary_state {
    struct view view;
    struct session *session;
    struct summary *summary;
};

static void report(struct view *view, const struct period *period)
{
    struct summary_state *state = CONTAINER_OF(view, struct summary_state, view);
    struct session *session = state->session;
    const struct summary_format *format = &session->options->table;
    if (session->options->format == FORMAT_JSON) {
        summary_write_json(session->out, state->summary, format, period->end,
                           period->end - session->start_time);
    } else if (session->options->live.ltrace.is_used) {
        summary_write_ltrace(session->out, state->summary, session->options->live.ltrace.demangles);
    } else {
        period_write_heading(session, period);
        summary_write_text(session->out, state->summary, format, period->end);
    }
    summary_reset(state->summary, period->end);
}

static void destroy(struct view *view)
{
    struct summary_state *state = CONTAINER_OF(view, struct summary_state, view);
    summary_destroy(state->summary);
    free(state);
}

static void prepare(struct view *view, struct callee *callee)
{
    const struct session *session = CONTAINER_OF(view, struct summary_state, view)->session;
    if (session->options->summary.system_time && callee->kind == CALL_SYSCALL)
        callee_capture_cpu_time(callee);
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    const struct summary_config *config = &session->options->summary;
    struct summary_state *state = NEW(struct summary_state);
    state->session = session;
    state->summary = summary_create(config);
    state->view = (struct view){
        .sink = summary_sink(state->summary),
        .events = THREAD_EVENTS | GOROUTINE_EVENTS | EVENT_BIT(EVENT_COUNTED) |
                  (summary_needs_entries(config) ? CALL_EVENTS : EVENT_BIT(EVENT_CALL_EXIT)),
        .prepare = prepare,
        .report = report,
        .destroy = destroy,
    };
    return &state->view;
}

/* Filters, callers and histograms need every call. */
static enum call_wrapping wrapping_for(const struct options *options)
{
    if (options->views.count > 1)
        return WRAP_NO_CALLS;
    bool needs_each_call = call_filter_is_active(&options->filter) || options->by == BY_CALLER ||
                           summary_format_needs_distributions(&options->table) ||
                           options->summary.system_time || options->summary.extra_cost ||
                           gate_is_needed(options);
    return needs_each_call ? WRAP_CALLS : WRAP_AND_TALLY;
}

static bool configure(struct options *options, struct error *error)
{
    struct summary_config *config = &options->summary;
    struct summary_format *table = &options->table;
    table->like_strace = options->like_strace;
    table->system_time = config->system_time;
    table->histograms = options->histogram;
    table->by = config->by = options->by;
    table->top = options->top;
    table->of_machine = options->system;
    if (options->by == BY_CALLER && options->has_kernel_selector)
        return fail(error,
                    "what the kernel counts has no caller; use --by thread, process or comm");
    config->filter = options->filter;
    config->periodic = options->interval;
    config->distributions =
        options->format == FORMAT_JSON || summary_format_needs_distributions(table);
    options->engine.wrapping = wrapping_for(options);
    options->engine.measure_system_time = config->system_time;
    return true;
}

const struct view_type summary_view = {
    .name = "-c",
    .formats = TEXT_AND_JSON,
    .honours = USE_TABLE | USE_CALLS,
    .shows_calls = true,
    .reports_periods = true,
    .takes_system = true,
    .configure = configure,
    .create = create,
};
