#include "watch/instruments.h"

#include "base/clock.h"
#include "decode/operands.h"
#include "views/io/view.h"
#include "views/playback.h"
#include "watch/page_needs.h"

#define COST_PERIOD NS_PER_SECOND
/* Reading the regions of more would hold the process up, so it is done only on request. */
#define RSS_MEASURED_UNASKED (UINT64_C(1) << 30)

enum {
    PATH_LIMIT = 40000,
    /* The first screen gives up its probes after so many periods that each cost so much. */
    COSTLY_PERCENT = 10,
    COSTLY_CHECKS = 3,
    /* Measuring regions takes no more than one part in this many of the time. */
    REGION_SPACING = 50,
};

static void sort_sample(struct sink *sink, const struct event *event)
{
    struct instruments *instruments = CONTAINER_OF(sink, struct instruments, sample_sorter);
    struct readings *readings = &instruments->readings;
    enum activity activity = event->sample->activity;
    enum probes armed = readings->armed;
    /* Any probe would show in it. */
    if (activity == ACTIVITY_USER && armed == PROBES_NONE)
        sink_send(&readings->user.sink, event);
    if (activity == ACTIVITY_KERNEL && instruments->samples_cpu_stacks)
        sink_send(&readings->kernel.sink, event);
    if (activity == ACTIVITY_LOCK)
        sink_send(&readings->lock_waits.sink, event);
    if (armed == PROBES_THREAD && (uint64_t)event->thread->tid == instruments->armed.subject.id)
        sink_send(&readings->thread.sink, event);
}

void instruments_prepare(struct instruments *instruments, struct callee *callee)
{
    struct readings *readings = &instruments->readings;
    enum probes armed = readings->armed;
    if (armed == PROBES_CALL_STACKS ||
        (armed == PROBES_IO_STACKS && syscall_moves_data(callee->abi, callee->number)))
        callee_capture_also(callee, CAPTURE_STACK);
    if (armed == PROBES_ALLOCATIONS)
        allocations_prepare(readings->allocations, callee);
    if (armed == PROBES_LOCKS)
        locks_prepare(readings->locks, callee);
}

static void route(struct instruments *instruments)
{
    struct readings *readings = &instruments->readings;
    struct router *router = &instruments->router;
    const unsigned lives = THREAD_EVENTS | EVENT_BIT(EVENT_EXEC);
    enum probes armed = readings->armed;
    router_deinit(router);
    router_add(router, &readings->threads.sink, THREAD_EVENTS | EVENT_BIT(EVENT_SAMPLE));
    router_add(router, &instruments->sample_sorter, EVENT_BIT(EVENT_SAMPLE));
    router_add(router, &instruments->stats.sink, STATS_EVENTS & ~CALL_EVENTS);
    router_add(router, io_sink(readings->io),
               IO_EVENTS | (armed == PROBES_IO_STACKS ? EVENT_BIT(EVENT_CALL_ENTER) : 0));
    router_add(router, &readings->regions.sink, REGIONS_EVENTS);
    router_add(router, allocations_sink(readings->allocations),
               lives | EVENT_BIT(EVENT_MAPPINGS) | (armed == PROBES_ALLOCATIONS ? CALL_EVENTS : 0));
    if (readings->summary)
        router_add(router, summary_sink(readings->summary),
                   EVENT_BIT(EVENT_CALL_EXIT) | GOROUTINE_EVENTS);
    if (armed == PROBES_CALL_STACKS)
        router_add(router, &readings->call_stacks.sink, CALL_EVENTS);
    if (readings->locks)
        router_add(router, locks_sink(readings->locks), lives | CALL_EVENTS);
}

static void close_analysis(struct instruments *instruments)
{
    struct readings *readings = &instruments->readings;
    if (readings->summary)
        summary_destroy(readings->summary);
    if (readings->locks) {
        thread_times_replay(&readings->threads, EVENT_THREAD_END, locks_sink(readings->locks));
        locks_destroy(readings->locks);
    }
    readings->summary = NULL;
    readings->locks = NULL;
    if (readings->armed == PROBES_CALL_STACKS)
        io_profile_deinit(&readings->call_stacks);
    if (readings->armed == PROBES_THREAD)
        profile_deinit(&readings->thread);
    if (readings->armed == PROBES_ALLOCATIONS)
        allocations_restart(readings->allocations);
    io_focus(readings->io, NULL);
}

/* No call may be running. */
static void change_analysis(struct instruments *instruments, const struct probe_request *request)
{
    struct readings *readings = &instruments->readings;
    const struct subject *subject = &request->subject;
    enum probes probes = request->probes;
    close_analysis(instruments);
    instruments->armed = *request;
    readings->armed = probes;
    if (probes == PROBES_SYSCALLS || probes == PROBES_ALL_CALLS || probes == PROBES_FUNCTION)
        readings->summary = summary_create(
            &(struct summary_config){.by = probes == PROBES_FUNCTION ? BY_CALLER : BY_NOTHING});
    if (probes == PROBES_IO_STACKS)
        io_focus(readings->io, &(struct io_key){(enum io_scope)subject->id, subject->name,
                                                .device = subject->item});
    if (probes == PROBES_CALL_STACKS)
        io_profile_init(&readings->call_stacks, BY_NOTHING, (struct call_filter){0}, PATH_LIMIT);
    if (probes == PROBES_THREAD)
        profile_init(&readings->thread, BY_NOTHING, PATH_LIMIT);
    if (probes == PROBES_ALLOCATIONS)
        allocations_restart(readings->allocations);
    if (probes == PROBES_LOCKS) {
        readings->locks = locks_create(BY_NOTHING, PATH_LIMIT);
        thread_times_replay(&readings->threads, EVENT_THREAD_BEGIN, locks_sink(readings->locks));
    }
    route(instruments);
}

static bool needs_engine(enum probes probes)
{
    return probes != PROBES_NONE && probes != PROBES_THREAD;
}

static bool reselect(struct instruments *instruments, struct probe_request request)
{
    struct session *session = instruments->session;
    struct needs needs = {0};
    struct error error;
    request.needs_cpu_stacks = instruments->samples_cpu_stacks;
    if (!watch_needs(session->options, &request, &needs, &error))
        sink_notice(session->notices, "%s", error.message);
    return session->requests->change_needs(session, &needs);
}

static void sample_cpu_stacks(struct instruments *instruments, bool is_wanted)
{
    struct session *session = instruments->session;
    if (is_wanted != instruments->samples_cpu_stacks)
        session->requests->change_samples(session, watch_samples(session->options, is_wanted));
    instruments->samples_cpu_stacks = is_wanted;
}

static bool is_recorded(const struct recorded_run *run, const struct probe_request *request)
{
    struct syscall_set with_stacks = recorded_syscalls(run, SYSCALL_WITH_STACKS);
    int number = request->probes == PROBES_CALL_STACKS && request->subject.id == CALL_SYSCALL
                     ? abi_syscall_number(abis[0], request->subject.name)
                     : -1;
    switch (request->probes) {
    case PROBES_ALLOCATIONS:
        return recorded_purpose(run, "allocations");
    case PROBES_LOCKS:
        return recorded_purpose(run, "locks");
    case PROBES_CALL_STACKS:
        return number >= 0 && syscall_set_has(&with_stacks, abis[0], (uint64_t)number);
    case PROBES_IO_STACKS:
        return !syscall_set_is_empty(&with_stacks) && run->needs.facts & FACT_DEVICES;
    default:
        return request->probes != PROBES_FUNCTION;
    }
}

/* In two steps, so that the old analysis sees its calls end, and the new one only its own. */
static bool change_probes(struct instruments *instruments, struct probe_request request)
{
    static const struct probe_request nothing = {PROBES_NONE};
    struct readings *readings = &instruments->readings;
    if (request.probes == PROBES_IF_CHEAP)
        request.probes = readings->syscalls_are_dear ? PROBES_NONE : PROBES_SYSCALLS;
    const struct playback *playback = instruments->session->playback;
    readings->is_unrecorded = playback && !is_recorded(playback->run, &request);
    readings->is_as_requested = probe_requests_match(&instruments->armed, &request);
    if (readings->is_as_requested || readings->is_unrecorded ||
        (needs_engine(readings->armed) && !reselect(instruments, nothing)))
        return false;
    bool was_idle = readings->armed == PROBES_NONE;
    change_analysis(instruments, &request);
    readings->is_as_requested = !needs_engine(request.probes) || reselect(instruments, request);
    if (!readings->is_as_requested)
        change_analysis(instruments, &nothing);
    readings->slowed_percent = instruments->costly_checks = 0;
    instruments->cost_checked_at = 0;
    return readings->is_as_requested || !was_idle;
}

bool instruments_arm(struct instruments *instruments, struct probe_request request)
{
    bool has_changed = change_probes(instruments, request);
    sample_cpu_stacks(instruments, request.needs_cpu_stacks);
    return has_changed;
}

static void check_cost(struct instruments *instruments, uint64_t now)
{
    struct readings *readings = &instruments->readings;
    uint64_t most = 0, elapsed = now - instruments->cost_checked_at;
    vec_for_each (time, &readings->threads.threads) {
        if (!time->thread)
            continue;
        uint64_t *before = vec_slot(&instruments->overheads, time->thread->index);
        most = max_u64(most, excess(time->thread->overhead, *before));
        *before = time->thread->overhead;
    }
    if (instruments->cost_checked_at && needs_engine(readings->armed))
        readings->slowed_percent = (unsigned)min_u64(100 * most / elapsed, 100);
    instruments->cost_checked_at = now;
    bool is_costly =
        readings->armed == PROBES_SYSCALLS && readings->slowed_percent >= COSTLY_PERCENT;
    instruments->costly_checks = is_costly ? instruments->costly_checks + 1 : 0;
    if (instruments->costly_checks < COSTLY_CHECKS || readings->syscalls_are_dear)
        return;
    readings->syscalls_are_dear = true;
    sink_notice(instruments->session->notices,
                "counting syscalls took %u%% of a thread's time, so from now on it is done only "
                "on the pages that need it",
                readings->slowed_percent);
}

uint64_t instruments_tick(struct instruments *instruments, uint64_t now)
{
    if (instruments->session->playback)
        return TIME_NEVER;
    if (now >= instruments->cost_checked_at + COST_PERIOD)
        check_cost(instruments, now);
    return instruments->cost_checked_at + COST_PERIOD;
}

static void read_counters(struct instruments *instruments)
{
    const uint64_t *period = instruments->stats.totals.values;
    uint64_t *values = instruments->readings.counters.values;
    for (size_t i = 0; i < USAGE_COUNT; i++)
        values[i] = period[i] + (i < USAGE_FIRST_LEVEL ? values[i] : 0);
    instruments->stats.totals = (struct usage){0};
}

static void read_regions(struct instruments *instruments, bool is_needed)
{
    struct readings *readings = &instruments->readings;
    struct session *session = instruments->session;
    bool had_regions = readings->has_regions;
    uint64_t start = clock_now();
    readings->has_regions = session->playback ? session->playback->run->needs.facts & FACT_REGIONS
                                              : is_needed || readings->counters.values[USAGE_RSS] <
                                                                 RSS_MEASURED_UNASKED;
    if (!readings->has_regions || (had_regions && start < instruments->regions_due))
        return;
    session->requests->measure_regions(session);
    instruments->regions_due = start + REGION_SPACING * min_u64(clock_now() - start, NS_PER_SECOND);
}

uint64_t instruments_now(const struct instruments *instruments)
{
    const struct playback *playback = instruments->session->playback;
    return playback ? playback->now : clock_now();
}

void instruments_read(struct instruments *instruments, bool needs_regions)
{
    struct readings *readings = &instruments->readings;
    uint64_t now = instruments_now(instruments);
    readings->period = now - readings->now;
    readings->now = now;
    if (instruments->session->playback) /* whose end is known only once it is reached */
        readings->length = max_u64(instruments->session->playback->end - readings->started, 1);
    instruments->session->requests->measure(instruments->session);
    read_counters(instruments);
    readings->traffic = io_totals(readings->io);
    read_regions(instruments, needs_regions);
}

void instruments_go_on(struct instruments *instruments)
{
    struct readings *readings = &instruments->readings;
    struct profile *const profiles[] = {&readings->user, &readings->kernel, &readings->lock_waits};
    io_reset(readings->io);
    thread_times_reset(&readings->threads);
    /* These run for hours, and a full one would have no room for what is new. */
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        if (profiles[i]->paths.has_merged)
            profile_reset(profiles[i]);
}

void instruments_start_afresh(struct instruments *instruments)
{
    change_probes(instruments, (struct probe_request){PROBES_NONE});
    profile_reset(&instruments->readings.user);
    profile_reset(&instruments->readings.kernel);
    profile_reset(&instruments->readings.lock_waits);
}

void instruments_init(struct instruments *instruments, struct session *session)
{
    *instruments = (struct instruments){
        .readings = {.armed = PROBES_NONE,
                     .is_as_requested = true,
                     .capacities = &io_settings(session->options)->capacities},
        .session = session,
        .sample_sorter = {sort_sample},
    };
    struct readings *readings = &instruments->readings;
    router_init(&instruments->router);
    stats_init(&instruments->stats);
    readings->io = io_create(BY_NOTHING);
    readings->allocations = allocations_create(BY_NOTHING, PATH_LIMIT);
    regions_init(&readings->regions);
    thread_times_init(&readings->threads);
    profile_init(&readings->user, BY_NOTHING, PATH_LIMIT);
    profile_init(&readings->kernel, BY_NOTHING, PATH_LIMIT);
    profile_init(&readings->lock_waits, BY_NOTHING, PATH_LIMIT);
    change_analysis(instruments, &(struct probe_request){PROBES_SYSCALLS});
}

void instruments_deinit(struct instruments *instruments)
{
    struct readings *readings = &instruments->readings;
    /* After a failure to start, their ends were not announced. */
    readings->threads.threads.count = 0;
    close_analysis(instruments);
    profile_deinit(&readings->user);
    profile_deinit(&readings->kernel);
    profile_deinit(&readings->lock_waits);
    thread_times_deinit(&readings->threads);
    regions_deinit(&readings->regions);
    allocations_destroy(readings->allocations);
    io_destroy(readings->io);
    router_deinit(&instruments->router);
    vec_deinit(&instruments->overheads);
    vec_deinit(&readings->notices);
}
