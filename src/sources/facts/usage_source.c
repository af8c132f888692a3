/* Reads what the kernel counts for each thread and process: when asked, and as each one ends. */
#include "base/clock.h"
#include "base/map.h"
#include "base/vec.h"
#include "host/resource_usage.h"
#include "host/scheduler.h"
#include "model/usage.h"
#include "sources/source.h"

#include <unistd.h>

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
    bool has_exited;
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
    if (!process_usage_read(member->thread->pid, member->thread->tid, &process->latest))
        return;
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
        stop_following(meter, state);
    if (!--state->process->threads)
        free(map_remove(&meter->processes, state->thread->pid));
    *state = (struct thread_state){0};
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct usage_meter *meter = CONTAINER_OF(sink, struct usage_meter, sink);
    if (event->type == EVENT_THREAD_BEGIN) {
        begin_thread(meter, event->thread, event->begin.origin == THREAD_CLONED);
    } else {
        struct thread_state *state = vec_slot(&meter->threads, event->thread->index);
        if (state->thread && event->type == EVENT_THREAD_END)
            end_thread(meter, state);
        else if (state->thread && !state->has_exited)
            exit_thread(meter, state);
    }
}

static void sample_all(struct source *source)
{
    struct usage_meter *meter = CONTAINER_OF(source, struct usage_meter, source);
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

static void measure(struct source *source)
{
    struct usage_meter *meter = CONTAINER_OF(source, struct usage_meter, source);
    sample_all(source);
    struct usage usage = meter->totals;
    meter->totals = (struct usage){{[USAGE_DESCRIPTORS] = usage.values[USAGE_DESCRIPTORS],
                                    [USAGE_RSS] = usage.values[USAGE_RSS]}};
    note_thread_count(meter);
    sink_send(meter->events, &(struct event){EVENT_USAGE, clock_now(), .usage = &usage});
}

static void destroy(struct source *source)
{
    struct usage_meter *meter = CONTAINER_OF(source, struct usage_meter, source);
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
                   .stop = sample_all,
                   .destroy = destroy},
        .sink = {accept_event},
        .events = context->events,
    };
    return &meter->source;
}

static bool is_needed(const struct needs *needs, const struct source_context *context UNUSED)
{
    return needs->facts & FACT_USAGE;
}

const struct source_type usage_source = {.is_needed = is_needed, .create = create};
