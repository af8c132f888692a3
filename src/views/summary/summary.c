#include "views/summary/summary.h"

#include "base/intern.h"
#include "base/map.h"
#include "base/vec.h"
#include "symbols/locate.h"
#include "views/recursion.h"
#include "views/resolution.h"

struct group {
    struct summary_group public;
    uint32_t id; /* from 1: 0 stands for no group */
};

struct summary_thread {
    const struct thread *thread;  /* NULL if the slot is free */
    uint64_t since;               /* when it began, or the period did */
    uint64_t overhead_before;     /* its overhead then */
    const struct call *outermost; /* still running; kept only if `periodic` */
    uint64_t cpu_time_at_entry;
    /* Under a filter: for each depth, the time in calls kept since the call above it began. */
    VEC(uint64_t) kept_time;
    struct recursion recursion; /* its totals are rows */
};

struct summary {
    struct sink sink;
    struct summary_config config;
    VEC(struct summary_row *) by_callee; /* by id; used without --by */
    struct map by_group;                 /* by the ids of group and callee */
    struct map by_name;                  /* by row_identity */
    VEC(struct summary_row *) rows;
    struct map groups;
    VEC(struct summary_thread) threads;
    VEC(const struct call *) outer_calls; /* scratch */
    struct map counted_aside;             /* by call: see recursion_set_aside */

    uint64_t period_start;
    uint64_t time_in_calls;
    uint64_t estimated_calls;
    uint64_t time_of_ended_threads;
    size_t ended_threads;
};

static const struct timing no_timing = {.min = UINT64_MAX};

static uint64_t row_identity(const struct callee *callee, const struct group *group)
{
    AUTO_FREE char *text = xasprintf("%u %d %s %s", group ? group->id : 0, callee->kind,
                                     callee->kind == CALL_SYSCALL    ? callee->abi->name
                                     : callee->kind == CALL_FUNCTION ? callee->object
                                                                     : "",
                                     callee->name);
    return (uintptr_t)intern(text);
}

static struct summary_row *find_row(struct summary *summary, const struct callee *callee,
                                    const struct group *group)
{
    uint64_t identity = row_identity(callee, group);
    struct summary_row *row = map_get(&summary->by_name, identity);
    if (row)
        return row;
    row = NEW(struct summary_row);
    *row = (struct summary_row){
        .time = no_timing,
        .wall = no_timing,
        .histogram = summary->config.distributions ? NEW(struct histogram) : NULL,
        .callee = callee,
        .group = group ? &group->public : NULL,
    };
    map_put(&summary->by_name, identity, row);
    vec_push(&summary->rows, row);
    return row;
}

static struct group *find_group(struct summary *summary, const struct event *exit)
{
    const struct thread *thread = exit->thread;
    struct summary_group wanted = {0};
    uint64_t key;
    if (summary->config.by == BY_CALLER) {
        wanted.caller = locate_return(thread->space, exit->call->caller);
        key = wanted.caller->id;
    } else if (summary->config.by == BY_COMM) {
        wanted.comm = thread->comm;
        key = (uintptr_t)thread->comm;
    } else {
        wanted.pid = thread->pid;
        wanted.tid = summary->config.by == BY_THREAD ? thread->tid : 0;
        key = (uint64_t)(wanted.tid ? wanted.tid : wanted.pid);
    }
    struct group *group = map_get(&summary->groups, key);
    if (!group) {
        group = NEW(struct group);
        *group = (struct group){wanted, (uint32_t)summary->groups.count + 1};
        map_put(&summary->groups, key, group);
    }
    /* A thread or process goes by its latest name. */
    if (wanted.pid && (wanted.tid || thread->tid == thread->pid || !group->public.comm))
        group->public.comm = thread->comm;
    return group;
}

static struct summary_row *row_for(struct summary *summary, const struct callee *callee,
                                   const struct event *event)
{
    if (summary->config.by == BY_NOTHING || !event->thread) {
        struct summary_row **row = vec_slot(&summary->by_callee, callee->id);
        return *row ? *row : (*row = find_row(summary, callee, NULL));
    }
    const struct group *group = find_group(summary, event);
    uint64_t key = (uint64_t)group->id << 32 | callee->id;
    struct summary_row *row = map_get(&summary->by_group, key);
    if (!row) {
        row = find_row(summary, callee, group);
        map_put(&summary->by_group, key, row);
    }
    return row;
}

static inline void timing_add(struct timing *timing, uint64_t time)
{
    timing->total += time;
    timing->min = min_u64(timing->min, time);
    timing->max = max_u64(timing->max, time);
}

static inline void count_call(struct summary_row *row, const struct event *exit, uint64_t time)
{
    row->calls++;
    row->errors += is_failed_syscall(exit->call);
    row->resolution += resolution_of_whole_call(exit);
    timing_add(&row->time, time);
    if (row->histogram)
        histogram_add(row->histogram, time);
}

__attribute__((noinline)) static void
note_outer_calls(struct summary *summary, struct recursion *recursion, const struct event *exit)
{
    summary->outer_calls.count = 0;
    for (const struct call *outer = exit->call->parent;
         outer && outer->depth >= recursion->calls.count; outer = outer->parent)
        vec_push(&summary->outer_calls, outer);
    struct event event = {.type = EVENT_CALL_EXIT, .thread = exit->thread};
    while (summary->outer_calls.count) {
        event.call = summary->outer_calls.items[--summary->outer_calls.count];
        recursion_enclose(recursion, row_for(summary, event.call->callee, &event));
    }
}

/* Follows count_call. `time` is 0 for a call that was not counted. */
static inline void discount_recursion(struct summary *summary, struct summary_row *row,
                                      const struct event *exit, uint64_t time)
{
    struct recursion *recursion = &summary->threads.items[exit->thread->index].recursion;
    size_t depth = exit->call->depth;
    if (!depth && !recursion->calls.count)
        return;
    if (recursion->calls.count < depth)
        note_outer_calls(summary, recursion, exit);
    uint64_t repeated = time - recursion_leave(recursion, depth, row, time);
    if (repeated && row) {
        row->time.total -= repeated;
        row->time.nested += repeated;
    }
}

static void set_aside(struct summary *summary, struct summary_thread *thread,
                      const struct call *call)
{
    uint64_t counted = recursion_set_aside(&thread->recursion, call->depth);
    free(map_remove(&summary->counted_aside, (uintptr_t)call));
    if (counted)
        map_put(&summary->counted_aside, (uintptr_t)call, xmemdup(&counted, sizeof counted));
    if (thread->outermost == call)
        thread->outermost = NULL;
}

static void take_up(struct summary *summary, struct summary_thread *thread,
                    const struct event *event)
{
    AUTO_FREE uint64_t *counted = map_remove(&summary->counted_aside, (uintptr_t)event->call);
    if (!counted)
        return;
    note_outer_calls(summary, &thread->recursion, event);
    recursion_enclose(&thread->recursion, row_for(summary, event->call->callee, event));
    vec_last(&thread->recursion.calls).counted = *counted;
}

/* A call that a filter drops still counts for the calls inside it that were kept. */
static uint64_t time_shown(struct summary_thread *thread, const struct call *call, bool kept)
{
    uint64_t *inner = vec_slot(&thread->kept_time, call->depth + 1);
    uint64_t shown = kept ? call->duration : *inner;
    *inner = 0;
    if (call->depth)
        inner[-1] += shown;
    return shown;
}

static void end_call(struct summary *summary, struct summary_thread *thread,
                     const struct event *exit)
{
    const struct summary_config *config = &summary->config;
    const struct call *call = exit->call;
    bool kept = call_filter_keeps(&config->filter, call, is_failed_syscall(call)) &&
                (call->outcome == CALL_RETURNED || !config->returned_only);
    uint64_t shown =
        call_filter_is_active(&config->filter) ? time_shown(thread, call, kept) : call->duration;
    if (call->depth == 0) {
        summary->time_in_calls += min_u64(shown, excess(exit->time, summary->period_start));
        thread->outermost = NULL;
    }
    if (!kept) {
        discount_recursion(summary, NULL, exit, 0);
        return;
    }

    struct summary_row *row = row_for(summary, call->callee, exit);
    uint64_t time = call->duration;
    if (config->system_time) {
        timing_add(&row->wall, excess(time, config->extra_cost));
        /* Reading the processor's clock takes time too, which the duration leaves out. */
        time = min_u64(time, excess(exit->thread->cpu_time, thread->cpu_time_at_entry));
    }
    time = excess(time, config->extra_cost);
    count_call(row, exit, time);
    discount_recursion(summary, row, exit, time);
}

static void add_count(struct summary *summary, const struct event *event)
{
    const struct counted_calls *counted = &event->counted;
    struct summary_row *row = row_for(summary, counted->callee, event);
    row->calls += counted->amount;
    row->is_shown_empty |= !counted->amount;
    summary->time_in_calls += counted->is_nested ? 0 : counted->time;
    if (counted->is_estimate && counted->amount) {
        row->estimated_calls += counted->amount;
        row->resolution += counted->amount * COUNTED_CALL_RESOLUTION + counted->waiting;
        row->time.total += counted->time;
        /* Some call took at least the mean and some at most, even if none in this period was timed.
         */
        row->time.min = min_u64(row->time.min, counted->time / counted->amount);
        row->time.max = max_u64(row->time.max, counted->time / counted->amount);
        summary->estimated_calls += counted->amount;
    } else if (call_kind_is_timed(counted->callee->kind)) {
        /* It was singled out for being slow, so it would skew the percentiles. */
        timing_add(&row->time, counted->time);
    }
}

static uint64_t time_of(const struct summary_thread *thread, uint64_t now)
{
    return excess(excess(now, thread->since),
                  excess(thread->thread->overhead, thread->overhead_before));
}

static __attribute__((noinline)) void accept_any(struct sink *sink, const struct event *event)
{
    struct summary *summary = CONTAINER_OF(sink, struct summary, sink);
    if (event->type == EVENT_COUNTED) {
        add_count(summary, event);
        return;
    }
    struct summary_thread *thread = vec_slot(&summary->threads, event->thread->index);
    switch (event->type) {
    case EVENT_CALL_ENTER:
        thread->cpu_time_at_entry = event->thread->cpu_time;
        if (event->call->depth == 0 && !call_filter_is_active(&summary->config.filter))
            thread->outermost = event->call;
        break;
    case EVENT_CALL_EXIT:
        end_call(summary, thread, event);
        break;
    case EVENT_CALL_SET_ASIDE:
        set_aside(summary, thread, event->call);
        break;
    case EVENT_CALL_TAKEN_UP:
        take_up(summary, thread, event);
        break;
    case EVENT_THREAD_BEGIN:
        thread->thread = event->thread;
        thread->since = event->time;
        thread->overhead_before = event->thread->overhead;
        break;
    case EVENT_THREAD_END:
        summary->time_of_ended_threads += time_of(thread, event->time);
        summary->ended_threads++;
        vec_deinit(&thread->kept_time);
        recursion_deinit(&thread->recursion);
        *thread = (struct summary_thread){0};
        break;
    default:
        break;
    }
}

/* For a plain -c, which must keep up with tens of millions of calls a second. */
static void accept_plain(struct sink *sink, const struct event *event)
{
    struct summary *summary = CONTAINER_OF(sink, struct summary, sink);
    if (event->type == EVENT_CALL_EXIT) {
        const struct call *call = event->call;
        uint32_t id = call->callee->id;
        if (id < summary->by_callee.count && summary->by_callee.items[id] &&
            event->thread->index < summary->threads.count) {
            summary->time_in_calls += call->depth ? 0 : call->duration;
            count_call(summary->by_callee.items[id], event, call->duration);
            discount_recursion(summary, summary->by_callee.items[id], event, call->duration);
            return;
        }
    }
    accept_any(sink, event);
}

bool summary_needs_entries(const struct summary_config *config)
{
    return config->system_time || config->periodic;
}

struct summary *summary_create(const struct summary_config *config)
{
    bool is_plain = !summary_needs_entries(config) && !call_filter_is_active(&config->filter) &&
                    !config->returned_only && !config->extra_cost && config->by == BY_NOTHING;
    struct summary *summary = NEW(struct summary);
    summary->sink.accept = is_plain ? accept_plain : accept_any;
    summary->config = *config;
    return summary;
}

void summary_destroy(struct summary *summary)
{
    vec_for_each (row, &summary->rows)
        free((*row)->histogram);
    vec_for_each (thread, &summary->threads) {
        vec_deinit(&thread->kept_time);
        recursion_deinit(&thread->recursion);
    }
    vec_deinit(&summary->outer_calls);
    map_deinit_and_free(&summary->counted_aside);
    vec_deinit(&summary->rows);
    vec_deinit(&summary->by_callee);
    vec_deinit(&summary->threads);
    map_deinit(&summary->by_group);
    map_deinit_and_free(&summary->by_name);
    map_deinit_and_free(&summary->groups);
    free(summary);
}

struct sink *summary_sink(struct summary *summary)
{
    return &summary->sink;
}

struct summary_row *const *summary_rows(const struct summary *summary, size_t *count)
{
    *count = summary->rows.count;
    return summary->rows.items;
}

struct summary_coverage summary_coverage(const struct summary *summary, uint64_t now)
{
    struct summary_coverage coverage = {.elapsed = summary->time_of_ended_threads,
                                        .thread_count = summary->ended_threads,
                                        .estimated_calls = summary->estimated_calls};
    uint64_t in_calls = summary->time_in_calls;
    vec_for_each (thread, &summary->threads) {
        if (!thread->thread)
            continue;
        coverage.elapsed += time_of(thread, now);
        coverage.thread_count++;
        if (thread->outermost)
            in_calls += min_u64(excess(now, thread->outermost->start), time_of(thread, now));
    }
    coverage.outside_calls = excess(coverage.elapsed, in_calls);
    return coverage;
}

void summary_reset(struct summary *summary, uint64_t now)
{
    vec_for_each (slot, &summary->rows) {
        struct summary_row *row = *slot;
        if (row->calls && row->histogram)
            *row->histogram = (struct histogram){0};
        row->calls = row->errors = row->estimated_calls = row->resolution = 0;
        row->is_shown_empty = false;
        row->time = row->wall = no_timing;
    }
    vec_for_each (thread, &summary->threads) {
        thread->since = now;
        thread->overhead_before = thread->thread ? thread->thread->overhead : 0;
    }
    summary->period_start = now;
    summary->estimated_calls = 0;
    summary->time_in_calls = summary->time_of_ended_threads = summary->ended_threads = 0;
}

uint64_t summary_percentile(const struct summary_row *row, unsigned percent)
{
    return min_u64(max_u64(histogram_percentile(row->histogram, percent), row->time.min),
                   row->time.max);
}
