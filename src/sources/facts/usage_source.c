/* Reads what the kernel counts for each thread and process: when asked, and as each one ends. */
#include "base/clock.h"
#include "base/map.h"
#include "base/vec.h"
#include "host/resource_usage.h"
#include "host/scheduler.h"
#include "model/usage.h"
#include "sources/facts/kernel_usage.h"
#include "sources/source.h"

#include <unistd.h>

/* With no tracer to hold a thread at its exit, what only /proc has is read this often. */
#define LOOK_PERIOD (50 * NS_PER_MS)

enum {
    LOOK_SPACING = 50 /* looking takes one part in this many of the time, at most */
};

struct process_state {
    size_t threads, living_threads;
    struct process_usage first, latest;
    uint64_t user_time, system_time; /* counted so far */

    struct storage_usage thread_storage; /* its threads', since the latest sample */
    uint64_t sampled_in;                 /* a round */
};

struct thread_state {
    const struct thread *thread; /* NULL for a free slot */
    struct process_state *process;
    bool has_exited, was_seen;
    struct schedule schedule;
    uint64_t voluntary, involuntary, stops;
    struct storage_usage storage;
};

struct usage_meter {
    struct source source;
    struct sink sink;
    struct sink *events;
    VEC(struct thread_state) threads;
    struct map processes; /* by pid */
    size_t living_threads;
    uint64_t round;
    bool lacks_storage;
    struct usage totals;

    /* Only with no tracer. */
    struct source_context *context;
    struct kernel_usage *kernel;
    struct usage looked; /* the totals as of the latest look */
    bool has_lost_process, has_missed_thread, has_stopped;
};

/* Moves `*known` up to `now`, and returns by how much. */
static uint64_t advance(uint64_t *known, uint64_t now)
{
    uint64_t step = excess(now, *known);
    *known += step;
    return step;
}

/* False if it has not run since the latest look. */
static bool read_schedule(struct thread_state *state, uint64_t *queue_time)
{
    struct schedule now;
    int fd = schedule_open(state->thread->tid);
    bool is_known = schedule_read(fd, &now);
    close(fd);
    state->was_seen |= is_known;
    if (!is_known || !now.turns)
        return true;
    bool has_run = memcmp(&now, &state->schedule, sizeof now) != 0;
    *queue_time += excess(now.queued, state->schedule.queued);
    state->schedule = now;
    return has_run;
}

static void sample_thread(struct thread_state *state, uint64_t *values, struct storage_usage *sum)
{
    const struct thread *thread = state->thread;
    struct thread_status status;
    struct storage_usage storage;
    if (!read_schedule(state, &values[USAGE_QUEUE_TIME]) && state->stops == thread->stops)
        return;
    values[USAGE_STOPS] += advance(&state->stops, thread->stops);
    if (thread_status_read(thread->tid, &status)) {
        values[USAGE_VOLUNTARY_SWITCHES] +=
            advance(&state->voluntary, excess(status.times_blocked, thread->stops));
        values[USAGE_INVOLUNTARY_SWITCHES] += advance(&state->involuntary, status.times_preempted);
    }
    if (thread_storage_read(thread->tid, &storage)) {
        sum->read_bytes += advance(&state->storage.read_bytes, storage.read_bytes);
        sum->write_bytes += advance(&state->storage.write_bytes, storage.write_bytes);
    }
}

static void count_times(struct process_state *process, uint64_t *values)
{
    const struct process_usage *first = &process->first, *now = &process->latest;
    uint64_t total = excess(now->cpu_time, first->cpu_time);
    uint64_t user = process_user_time_between(first, now);
    values[USAGE_USER_TIME] +=
        advance(&process->user_time, min_u64(user, excess(total, process->system_time)));
    values[USAGE_SYSTEM_TIME] += advance(&process->system_time, excess(total, process->user_time));
}

/* The process's own figures are the fuller, unless a child's have just been added to them. */
static void count_storage(struct usage_meter *meter, struct process_state *process,
                          const struct process_usage *before)
{
    const struct process_usage *now = &process->latest;
    struct storage_usage used = process->thread_storage;
    if (now->has_storage && before->has_storage &&
        now->faults_of_children == before->faults_of_children)
        used =
            (struct storage_usage){excess(now->storage.read_bytes, before->storage.read_bytes),
                                   excess(now->storage.write_bytes, before->storage.write_bytes)};
    meter->totals.values[USAGE_BLOCKS_IN] += used.read_bytes / USAGE_BLOCK_SIZE;
    meter->totals.values[USAGE_BLOCKS_OUT] += used.write_bytes / USAGE_BLOCK_SIZE;
    process->thread_storage = (struct storage_usage){0};
    if (!now->has_storage && !meter->lacks_storage)
        sink_notice(meter->events, "the kernel does not show what reached the disks "
                                   "(/proc/PID/io), so that is counted as 0");
    meter->lacks_storage |= !now->has_storage;
}

static void sample_process(struct usage_meter *meter, const struct thread_state *member)
{
    struct process_state *process = member->process;
    const struct process_usage before = process->latest, *now = &process->latest;
    uint64_t *values = meter->totals.values;
    if (!process_usage_read(member->thread->pid, member->thread->tid, &process->latest)) {
        meter->has_lost_process = true;
        return;
    }
    if (!now->rss) { /* it has begun to exit */
        process->latest.rss = before.rss;
        process->latest.descriptors = before.descriptors;
    }
    count_times(process, values);
    count_storage(meter, process, &before);
    values[USAGE_MINOR_FAULTS] += excess(now->minor_faults, before.minor_faults);
    values[USAGE_MAJOR_FAULTS] += excess(now->major_faults, before.major_faults);
    values[USAGE_PEAK_RSS] = max_u64(values[USAGE_PEAK_RSS], now->peak_rss);
}

static void note_thread_count(struct usage_meter *meter)
{
    uint64_t *most = &meter->totals.values[USAGE_THREADS];
    *most = max_u64(*most, meter->living_threads);
}

/* The kernel counts from zero for a new thread or process. Of an old one, the past is left out. */
static void begin_thread(struct usage_meter *meter, const struct thread *thread, bool is_new)
{
    struct process_state *process = map_get(&meter->processes, thread->pid);
    if (!process) {
        map_put(&meter->processes, thread->pid, process = NEW(struct process_state));
        process->first.has_storage = true;
        if (!is_new)
            process_usage_read(thread->pid, thread->tid, &process->first);
        process->latest = process->first;
    }
    process->threads++;
    process->living_threads++;
    meter->living_threads++;
    note_thread_count(meter);
    struct thread_state *state = vec_slot(&meter->threads, thread->index);
    *state = (struct thread_state){thread, process};
    if (!is_new)
        sample_thread(state, (struct usage){0}.values, &(struct storage_usage){0});
}

static void stop_following(struct usage_meter *meter, struct thread_state *state)
{
    state->has_exited = true;
    state->process->living_threads--;
    meter->living_threads--;
}

static void exit_thread(struct usage_meter *meter, struct thread_state *state)
{
    struct process_state *process = state->process;
    sample_thread(state, meter->totals.values, &process->thread_storage);
    if (meter->kernel && !state->was_seen && !meter->has_missed_thread) {
        meter->has_missed_thread = true;
        sink_notice(meter->events, "the waits for a CPU of threads that last only a moment are not "
                                   "counted; --engine=agent counts them, but holds ptrace");
    }
    stop_following(meter, state);
    if (process->living_threads)
        return;
    sample_process(meter, state);
    meter->totals.values[USAGE_DESCRIPTORS] = process->latest.descriptors;
    meter->totals.values[USAGE_RSS] = process->latest.rss;
}

static void end_thread(struct usage_meter *meter, struct thread_state *state)
{
    if (!state->has_exited)
        (meter->kernel ? exit_thread : stop_following)(meter, state);
    if (!--state->process->threads)
        free(map_remove(&meter->processes, state->thread->pid));
    *state = (struct thread_state){0};
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct usage_meter *meter = CONTAINER_OF(sink, struct usage_meter, sink);
    if (event->type == EVENT_THREAD_BEGIN) {
        begin_thread(meter, event->thread, event->begin.origin == THREAD_CLONED);
    } else if (event->type != EVENT_EXEC && !meter->has_stopped) {
        struct thread_state *state = vec_slot(&meter->threads, event->thread->index);
        if (state->thread && event->type == EVENT_THREAD_END)
            end_thread(meter, state);
        else if (state->thread && !state->has_exited)
            exit_thread(meter, state);
    }
}

static struct usage_meter *meter_of(struct source *source)
{
    return CONTAINER_OF(source, struct usage_meter, source);
}

static void sample_all(struct usage_meter *meter)
{
    uint64_t *values = meter->totals.values;
    if (meter->living_threads)
        values[USAGE_DESCRIPTORS] = values[USAGE_RSS] = 0;
    vec_for_each (state, &meter->threads)
        if (state->thread && !state->has_exited)
            sample_thread(state, values, &state->process->thread_storage);
    meter->round++;
    vec_for_each (state, &meter->threads) {
        if (!state->thread || state->has_exited || state->process->sampled_in == meter->round)
            continue;
        state->process->sampled_in = meter->round;
        sample_process(meter, state);
        values[USAGE_DESCRIPTORS] += state->process->latest.descriptors;
        values[USAGE_RSS] += state->process->latest.rss;
    }
}

/* What a process did after the last look at it, only the kernel's events have. */
static void make_up_for_lost_process(struct usage_meter *meter, const uint64_t *counted)
{
    uint64_t *values = meter->totals.values;
    const uint64_t *before = meter->looked.values;
    for (size_t i = USAGE_MINOR_FAULTS; i <= USAGE_MAJOR_FAULTS; i++)
        values[i] = max_u64(values[i], before[i] + counted[i]);
    uint64_t seen = values[USAGE_USER_TIME] + values[USAGE_SYSTEM_TIME];
    uint64_t unseen = excess(
        before[USAGE_USER_TIME] + before[USAGE_SYSTEM_TIME] + counted[USAGE_USER_TIME], seen);
    uint64_t system =
        seen ? (uint64_t)((double)unseen * (double)values[USAGE_SYSTEM_TIME] / (double)seen) : 0;
    values[USAGE_SYSTEM_TIME] += system;
    values[USAGE_USER_TIME] += excess(unseen, system);
}

static void add_kernel_usage(struct usage_meter *meter, bool is_report)
{
    static const enum usage_counter its_own[] = {USAGE_SYSCALLS, USAGE_VOLUNTARY_SWITCHES,
                                                 USAGE_INVOLUNTARY_SWITCHES,
                                                 USAGE_MESSAGES_RECEIVED, USAGE_MESSAGES_SENT};
    struct usage counted = kernel_usage_take(meter->kernel, is_report);
    for (const enum usage_counter *at = its_own; at < its_own + COUNT_OF(its_own); at++)
        meter->totals.values[*at] = meter->looked.values[*at] + counted.values[*at];
    if (meter->has_lost_process)
        make_up_for_lost_process(meter, counted.values);
    meter->has_lost_process = false;
    meter->looked = meter->totals;
}

static void look(struct usage_meter *meter, bool is_report)
{
    if (!meter->has_stopped)
        sample_all(meter);
    if (meter->kernel)
        add_kernel_usage(meter, is_report);
}

static bool start_untraced(struct source *source, struct error *error)
{
    struct usage_meter *meter = meter_of(source);
    struct source_context *context = meter->context;
    collector_follow_threads(context->collector, &meter->sink);
    source->next_tick = clock_now() + LOOK_PERIOD;
    return (meter->kernel = kernel_usage_create(context->scope, context->collector, error));
}

static void tick(struct source *source)
{
    uint64_t start = own_cpu_time();
    look(meter_of(source), false);
    source->next_tick = clock_now() + max_u64(LOOK_PERIOD, LOOK_SPACING * (own_cpu_time() - start));
}

static void stop(struct source *source)
{
    struct usage_meter *meter = meter_of(source);
    if (meter->kernel)
        kernel_usage_stop(meter->kernel);
    look(meter, false);
    meter->has_stopped = meter->kernel != NULL;
}

static void measure(struct source *source)
{
    struct usage_meter *meter = meter_of(source);
    look(meter, true);
    struct usage usage = meter->totals;
    meter->totals = meter->looked =
        (struct usage){{[USAGE_DESCRIPTORS] = usage.values[USAGE_DESCRIPTORS],
                        [USAGE_RSS] = usage.values[USAGE_RSS]}};
    note_thread_count(meter);
    sink_send(meter->events, &(struct event){EVENT_USAGE, clock_now(), .usage = &usage});
}

static void destroy(struct source *source)
{
    struct usage_meter *meter = meter_of(source);
    kernel_usage_destroy(meter->kernel);
    map_deinit_and_free(&meter->processes);
    vec_deinit(&meter->threads);
    free(meter);
}

static struct source *create(struct source_context *context, const struct needs *needs UNUSED,
                             struct error *error UNUSED)
{
    struct usage_meter *meter = NEW(struct usage_meter);
    *meter = (struct usage_meter){
        .source = {.sink = &meter->sink,
                   .events = THREAD_EVENTS | EVENT_BIT(EVENT_THREAD_EXITING),
                   .measure = measure,
                   .stop = stop,
                   .destroy = destroy},
        .sink = {accept_event},
        .events = context->events,
        .context = context,
    };
    if (context->spares_ptrace) {
        meter->source.events = 0;
        meter->source.start = start_untraced;
        meter->source.tick = tick;
    }
    return &meter->source;
}

static bool is_needed(const struct needs *needs, const struct source_context *context UNUSED)
{
    return needs->facts & FACT_USAGE;
}

const struct source_type usage_source = {.is_needed = is_needed, .create = create};
