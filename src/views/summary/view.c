#include "views/summary/view.h"

#include "views/live/view.h"

struct summary_state {
    struct view view;
    struct session *session;
    struct summary *summary;
    struct summary_format format;
};

static void report(struct view *view, const struct period *period)
{
    struct summary_state *state = CONTAINER_OF(view, struct summary_state, view);
    struct session *session = state->session;
    const struct summary_format *format = &state->format;
    const struct ltrace_format *ltrace = &live_settings(session->options)->ltrace;
    if (session->format == FORMAT_JSON) {
        summary_write_json(session->out, state->summary, format, period->end,
                           period->end - session->start_time);
    } else if (ltrace->is_used) {
        summary_write_ltrace(session->out, state->summary, ltrace->demangles);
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

static void read_cpu_time(struct view *view UNUSED, struct callee *callee)
{
    if (callee->kind == CALL_SYSCALL)
        callee_capture_cpu_time(callee);
}

static struct summary_format format_of(const struct options *options, enum split_by by)
{
    const struct summary_settings *settings = summary_settings(options);
    struct summary_format format = {
        .sort_by = settings->sort_by,
        .like_strace = options->like_strace,
        .system_time = settings->system_time,
        .histograms = options->histogram,
        .of_machine = options->system,
        .by = by,
        .top = options->top,
    };
    memcpy(format.columns, settings->columns, sizeof format.columns);
    return format;
}

struct view *summary_view_create(struct session *session, enum split_by by)
{
    const struct options *options = session->options;
    struct summary_state *state = NEW(struct summary_state);
    state->session = session;
    state->format = format_of(options, by);
    struct summary_config config = {
        .by = by,
        .filter = options->filter,
        .system_time = state->format.system_time,
        .returned_only = options->like_strace,
        .distributions =
            session->format == FORMAT_JSON || summary_format_needs_distributions(&state->format),
        .periodic = options->interval,
        .extra_cost = summary_settings(options)->extra_cost,
    };
    state->summary = summary_create(&config);
    state->view = (struct view){
        .sink = summary_sink(state->summary),
        .events = THREAD_EVENTS | GOROUTINE_EVENTS | EVENT_BIT(EVENT_COUNTED) |
                  (summary_needs_entries(&config) ? CALL_EVENTS : EVENT_BIT(EVENT_CALL_EXIT)),
        .prepare = config.system_time ? read_cpu_time : NULL,
        .report = report,
        .destroy = destroy,
    };
    return &state->view;
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    return summary_view_create(session, session->options->by);
}

static bool check(const struct options *options, const struct output *output UNUSED,
                  struct error *error)
{
    return options->by != BY_CALLER || !options->has_kernel_selector ||
           fail(error, "what the kernel counts has no caller; use --by thread, process or comm");
}

static void needs(const struct options *options, enum output_format format UNUSED,
                  struct needs *needs)
{
    struct summary_format table = format_of(options, options->by);
    need_selected_calls(options, needs);
    needs->calls.durations = true;
    needs->calls.callers = options->by == BY_CALLER;
    needs->calls.system_time = table.system_time;
    needs->calls.each_call = call_filter_is_active(&options->filter) || options->by == BY_CALLER ||
                             summary_format_needs_distributions(&table) || table.system_time ||
                             summary_settings(options)->extra_cost;
    needs->facts |= FACT_KERNEL_COUNTS;
}

const struct view_type summary_view = {
    .name = "-c",
    .examples = "  xtrace -f -c make\n      every call of a build, counted\n"
                "  xtrace -c --by caller -l malloc --duration 5 -p PID\n      who calls malloc?\n"
                "  xtrace -c --histogram -e fsync --interval 1 -p PID\n      how long does each "
                "fsync take?\n",
    .formats = TEXT_AND_JSON,
    .honours = USE_TABLE | USE_CALLS | USE_TOP | USE_BY | USE_HISTOGRAM | USE_INTERVAL,
    .shows_calls = true,
    .has_title = true,
    .takes_system = true,
    .check = check,
    .needs = needs,
    .create = create,
};
