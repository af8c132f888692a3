/* --memory, and --profile=alloc, which is its stacks alone. */
#include "views/memory/allocation_calls.h"
#include "views/memory/memory_report.h"
#include "views/memory/regions.h"
#include "views/path_output.h"

#include <inttypes.h>

struct memory_state {
    struct view view;
    struct sink sink;
    struct session *session;
    struct allocations *allocations;
    struct regions *regions; /* NULL if the report has none */
    bool has_detached;       /* from a thread that lives on */
};

static struct memory_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct memory_state, view);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct memory_state *state = CONTAINER_OF(sink, struct memory_state, sink);
    if (event->type == EVENT_THREAD_END && event->end.fate == THREAD_DETACHED)
        state->has_detached = true;
    if (!(EVENT_BIT(event->type) & CALL_EVENTS))
        sink_send(regions_sink(state->regions), event);
    sink_send(allocations_sink(state->allocations), event);
}

static void prepare(struct view *view, struct callee *callee)
{
    allocations_prepare(state_of(view)->allocations, callee);
    allocation_call_trim(callee);
}

static void stop(struct view *view)
{
    if (state_of(view)->regions)
        regions_measure(state_of(view)->regions);
}

static struct path_report describe_paths(struct memory_state *state, const char *title,
                                         enum allocation_metric weight)
{
    return (struct path_report){
        .title = title,
        .type = "profile",
        .tree = allocations_paths(state->allocations),
        .metrics = {[ALLOCATION_BYTES] = {"bytes", UNIT_BYTES},
                    [ALLOCATION_CALLS] = {"calls", UNIT_COUNT},
                    [ALLOCATION_PEAK] = {"peak_bytes", UNIT_BYTES},
                    [ALLOCATION_LIVE] = {"live_bytes", UNIT_BYTES},
                    [ALLOCATION_LIVE_BLOCKS] = {"live_blocks", UNIT_COUNT}},
        .weight = weight,
        .folded_weight = weight,
    };
}

static void end_period(struct memory_state *state, const struct period *period)
{
    struct sink *events = state->session->events;
    struct allocation_totals totals = allocations_totals(state->allocations);
    if (totals.missed)
        sink_notice(events, "%" PRIu64 " allocations are left out, as their return was not seen",
                    totals.missed);
    if (period->is_last && !totals.saw_allocator)
        sink_notice(events, "only mappings and the break are counted: the program has no malloc, "
                            "or is static and stripped");
    if (period->is_last && !state->regions && state->session->options->pids.count)
        sink_notice(events, "memory from before the attach is unattributed, and not in this "
                            "report; --memory shows how much there is");
    allocations_reset(state->allocations);
}

static void report_profile(struct view *view, const struct period *period)
{
    struct path_report paths = describe_paths(state_of(view), "Allocated", ALLOCATION_BYTES);
    path_output_write(state_of(view)->session, &paths, period);
    end_period(state_of(view), period);
}

static void write_regions_and_stacks(struct memory_state *state, struct path_report *paths,
                                     const struct period *period)
{
    struct session *session = state->session;
    paths->shape = session->options->shape;
    paths->elapsed = period->end - session->start_time;
    struct memory_report report = {
        .totals = allocations_totals(state->allocations),
        .paths = paths,
        .all_ended = period->is_last && !state->has_detached,
    };
    if (!period->is_last)
        regions_measure(state->regions);
    report.processes = regions_list(state->regions, &report.process_count);
    if (session->options->format == FORMAT_JSON) {
        memory_write_json(session->out, &report);
    } else {
        period_write_heading(session, period);
        memory_write_text(session->out, &report);
    }
    path_output_notices(session, paths->tree);
    if (regions_dropped(state->regions))
        sink_notice(session->events,
                    "the regions of %zu smaller processes that have exited are "
                    "left out",
                    regions_dropped(state->regions));
    if (!report.process_count && !session->options->interval)
        sink_notice(session->events,
                    "no regions are shown: the memory was gone, or /proc denied it");
    regions_forget_ended(state->regions);
}

static void report_memory(struct view *view, const struct period *period)
{
    struct memory_state *state = state_of(view);
    struct path_report paths = describe_paths(state, "Not freed", ALLOCATION_LIVE);
    if (state->regions)
        write_regions_and_stacks(state, &paths, period);
    else
        path_output_write(state->session, &paths, period);
    end_period(state, period);
}

static void destroy(struct view *view)
{
    struct memory_state *state = state_of(view);
    if (state->regions)
        regions_destroy(state->regions);
    allocations_destroy(state->allocations);
    free(state);
}

static struct view *create_profile(struct session *session, struct error *error UNUSED)
{
    struct memory_state *state = NEW(struct memory_state);
    state->session = session;
    state->allocations = allocations_create(session->options->by, session->options->path_limit);
    state->view = (struct view){
        .sink = allocations_sink(state->allocations),
        .events = CALL_EVENTS | THREAD_EVENTS | EVENT_BIT(EVENT_EXEC),
        .prepare = prepare,
        .stop = stop,
        .report = report_profile,
        .destroy = destroy,
    };
    return &state->view;
}

static struct view *create_memory(struct session *session, struct error *error)
{
    const struct options *options = session->options;
    struct memory_state *state = state_of(create_profile(session, error));
    state->view.report = report_memory;
    if (!options->shape.by_callers && (FORMAT_BIT(options->format) & TEXT_AND_JSON)) {
        state->regions = regions_create(state->allocations);
        state->sink.accept = accept_event;
        state->view.sink = &state->sink;
        state->view.events |= EVENT_BIT(EVENT_PROCESS_ENDING);
    }
    return &state->view;
}

static bool configure(struct options *options, struct error *error)
{
    bool is_profile = options_have_view(options, &alloc_profile_view);
    if (options->has_selector || call_filter_is_active(&options->filter) || options->histogram ||
        options->paths.count || options->filters_fds)
        return fail(error, "%s chooses its own calls, and takes no selector, filter or --histogram",
                    is_profile ? alloc_profile_view.name : memory_view.name);
    options->engine.merge_by_time = true;
    options->engine.announces_endings = !is_profile;
    options->engine.ignores_durations = true;
    options->probes.is_default = true;
    return syscall_set_parse(&options->syscalls, ALLOCATION_SYSCALLS, error) &&
           allocation_functions_select(&options->probes.functions, error) &&
           path_output_configure(options, is_profile ? PROFILE_THRESHOLD : 0, error);
}

const struct view_type memory_view = {
    .name = "--memory",
    .formats = PATH_FORMATS,
    .reports_periods = true,
    .configure = configure,
    .create = create_memory,
};

const struct view_type alloc_profile_view = {
    .name = "--profile=alloc",
    .formats = PATH_FORMATS,
    .reports_periods = true,
    .configure = configure,
    .create = create_profile,
};
