#include "views/memory/view.h"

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
    struct regions regions;
    bool has_regions;
    bool has_detached; /* from a thread that lives on */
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
    if (EVENT_BIT(event->type) & REGIONS_EVENTS)
        sink_send(&state->regions.sink, event);
    if (event->type != EVENT_REGIONS)
        sink_send(allocations_sink(state->allocations), event);
}

static void prepare(struct view *view, struct callee *callee)
{
    allocations_prepare(state_of(view)->allocations, callee);
    allocation_call_trim(callee);
}

static struct path_report describe_paths(struct memory_state *state, const char *title,
                                         enum allocation_metric weight, double default_threshold)
{
    return (struct path_report){
        .title = title,
        .type = "profile",
        .profile = "alloc",
        .tree = allocations_paths(state->allocations),
        .metrics = {[ALLOCATION_BYTES] = {"bytes", UNIT_BYTES},
                    [ALLOCATION_CALLS] = {"calls", UNIT_COUNT},
                    [ALLOCATION_PEAK] = {"peak_bytes", UNIT_BYTES},
                    [ALLOCATION_LIVE] = {"live_bytes", UNIT_BYTES},
                    [ALLOCATION_LIVE_BLOCKS] = {"live_blocks", UNIT_COUNT}},
        .weight = weight,
        .folded_weight = weight,
        .shape = path_output_shape(state->session, default_threshold),
    };
}

static void end_period(struct memory_state *state, const struct period *period)
{
    struct sink *events = state->session->notices;
    struct allocation_totals totals = allocations_totals(state->allocations);
    if (totals.missed)
        sink_notice(events, "%" PRIu64 " allocations are left out, as their return was not seen",
                    totals.missed);
    if (period->is_last && !totals.saw_allocator)
        sink_notice(events, "only mappings and the break are counted: the program has no malloc, "
                            "or is static and stripped");
    if (period->is_last && !state->has_regions && state->session->options->pids.count)
        sink_notice(events, "memory from before the attach is unattributed, and not in this "
                            "report; --memory shows how much there is");
    allocations_reset(state->allocations);
}

static void report_profile(struct view *view, const struct period *period)
{
    struct path_report paths =
        describe_paths(state_of(view), "Allocated", ALLOCATION_BYTES, PROFILE_THRESHOLD);
    path_output_write(state_of(view)->session, &paths, period);
    end_period(state_of(view), period);
}

static void write_regions_and_stacks(struct memory_state *state, struct path_report *paths,
                                     const struct period *period)
{
    struct session *session = state->session;
    paths->elapsed = period->end - session->start_time;
    struct memory_report report = {
        .totals = allocations_totals(state->allocations),
        .paths = paths,
        .all_ended = period->is_last && !state->has_detached,
        .processes = state->regions.processes.items,
        .process_count = state->regions.processes.count,
    };
    bool is_json = session->format == FORMAT_JSON;
    if (!is_json)
        period_write_heading(session, period);
    regions_write(session->out, is_json, &report);
    (is_json ? allocations_write_json : allocations_write_text)(session->out, &report);
    path_output_notices(session, paths->tree);
    if (state->regions.dropped)
        sink_notice(session->notices,
                    "the regions of %zu smaller processes that have exited are "
                    "left out",
                    state->regions.dropped);
    if (!report.process_count && !session->options->interval)
        sink_notice(session->notices,
                    "no regions are shown: the memory was gone, or /proc denied it");
    regions_forget_ended(&state->regions);
}

static void report_memory(struct view *view, const struct period *period)
{
    struct memory_state *state = state_of(view);
    struct path_report paths = describe_paths(state, "Not freed", ALLOCATION_LIVE, 0);
    if (state->has_regions)
        write_regions_and_stacks(state, &paths, period);
    else
        path_output_write(state->session, &paths, period);
    end_period(state, period);
}

static void destroy(struct view *view)
{
    struct memory_state *state = state_of(view);
    regions_deinit(&state->regions);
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
        .events = CALL_EVENTS | THREAD_EVENTS | EVENT_BIT(EVENT_EXEC) | EVENT_BIT(EVENT_MAPPINGS),
        .prepare = prepare,
        .report = report_profile,
        .destroy = destroy,
    };
    return &state->view;
}

static bool shows_regions(const struct options *options, enum output_format format)
{
    return !options->shape.by_callers && options->by != BY_CALLER &&
           (FORMAT_BIT(format) & TEXT_AND_JSON);
}

static struct view *create_memory(struct session *session, struct error *error)
{
    struct memory_state *state = state_of(create_profile(session, error));
    state->view.report = report_memory;
    state->has_regions = shows_regions(session->options, session->format);
    if (state->has_regions) {
        regions_init(&state->regions);
        state->sink.accept = accept_event;
        state->view.sink = &state->sink;
        state->view.events |= REGIONS_EVENTS;
        state->view.region_guide = allocations_guide(state->allocations);
    }
    return &state->view;
}

void need_allocation_calls(struct needs *needs)
{
    struct call_needs *calls = &needs->calls;
    struct error never;
    syscall_set_parse(&calls->syscalls, ALLOCATION_SYSCALLS, &never);
    allocation_functions_select(&calls->probes.functions, &never);
    calls->probes.is_default = calls->results = calls->in_order = true;
    calls->purpose = "allocations";
    needs->facts |= FACT_DEBUG_DATA | FACT_MAPPINGS;
}

static void profile_needs(const struct options *options UNUSED, enum output_format format UNUSED,
                          struct needs *needs)
{
    need_allocation_calls(needs);
}

static void memory_needs(const struct options *options, enum output_format format,
                         struct needs *needs)
{
    need_allocation_calls(needs);
    if (shows_regions(options, format))
        needs->facts |= FACT_REGIONS | FACT_LAST_REGIONS;
}

static const struct view_type memory_view = {
    .name = "--memory",
    .examples =
        "  xtrace --memory ./program\n      its peak and its leaks\n"
        "  xtrace --memory --duration 60 -p PID\n      what it gains in a minute, and keeps\n",
    .formats = PATH_FORMATS,
    .honours = USE_PATHS,
    .refusals = REFUSALS(CHOOSES_OWN_CALLS("--memory")),
    .has_title = true,
    .check = path_output_check,
    .needs = memory_needs,
    .create = create_memory,
};

const struct view_type alloc_profile_view = {
    .name = "--profile=alloc",
    .formats = PATH_FORMATS,
    .honours = USE_PATHS,
    .refusals = REFUSALS(CHOOSES_OWN_CALLS("--profile=alloc")),
    .has_title = true,
    .check = path_output_check,
    .needs = profile_needs,
    .create = create_profile,
};

static const struct option_row rows[] = {
    {0, "memory", NULL, "show memory by region, and who allocated it", .view = &memory_view},
};

OPTION_GROUP(memory_options, "How to show it", rows);
