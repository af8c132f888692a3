#include "views/stats/stats.h"

#include "base/map.h"
#include "base/vec.h"
#include "host/resource_usage.h"
#include "host/scheduler.h"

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

struct stats {
    struct sink sink;
    struct sink *notices;
    const struct transfers *transfers;
    struct transfer_counts counted;
    VEC(struct thread_state) threads;
    struct map processes; /* by pid */
    size_t living_threads;
    uint64_t round;
    bool lacks_storage;
    struct stats_totals totals;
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
    if (!read_schedule(state, &values[STATS_QUEUE_TIME]) && state->stops == thread->stops)
        return;
    values[STATS_STOPS] += advance(&state->stops, thread->stops);
    if (thread_status_read(thread->tid, &status)) {
        values[STATS_VOLUNTARY_SWITCHES] +=
            advance(&state->voluntary, excess(status.times_blocked, thread->stops));
        values[STATS_INVOLUNTARY_SWITCHES] += advance(&state->involuntary, status.times_preempted);
    }
    if (thread_storage_read(thread->tid, &storage)) {
        sum->read_bytes += advance(&state->storage.read_bytes, storage.read_bytes);
        sum->write_bytes += advance(&state->storage.write_bytes, storage.write_bytes);
    }
}

/* The exact total is split as the ticks fell, which is what getrusage does. */
static void count_times(struct process_state *process, uint64_t *values)
{
    const struct process_usage *first = &process->first, *now = &process->latest;
    uint64_t total = excess(now->cpu_time, first->cpu_time);
    uint64_t ticked = excess(now->sampled_time, first->sampled_time);
    uint64_t ticked_user = excess(now->sampled_user_time, first->sampled_user_time);
    uint64_t user =
        ticked ? (uint64_t)((double)total * (double)ticked_user / (double)ticked) : total;
    values[STATS_USER_TIME] +=
        advance(&process->user_time, min_u64(user, excess(total, process->system_time)));
    values[STATS_SYSTEM_TIME] += advance(&process->system_time, excess(total, process->user_time));
}

/* The process's own figures are the fuller, unless a child's have just been added to them. */
static void count_storage(struct stats *stats, struct process_state *process,
                          const struct process_usage *before)
{
    const struct process_usage *now = &process->latest;
    struct storage_usage used = process->thread_storage;
    if (now->has_storage && before->has_storage &&
        now->faults_of_children == before->faults_of_children)
        used =
            (struct storage_usage){excess(now->storage.read_bytes, before->storage.read_bytes),
                                   excess(now->storage.write_bytes, before->storage.write_bytes)};
    stats->totals.values[STATS_BLOCKS_IN] += used.read_bytes / STATS_BLOCK_SIZE;
    stats->totals.values[STATS_BLOCKS_OUT] += used.write_bytes / STATS_BLOCK_SIZE;
    process->thread_storage = (struct storage_usage){0};
    if (!now->has_storage && !stats->lacks_storage)
        sink_notice(stats->notices, "the kernel does not show what reached the disks "
                                    "(/proc/PID/io), so that is counted as 0");
    stats->lacks_storage |= !now->has_storage;
}

static void sample_process(struct stats *stats, const struct thread_state *member)
{
    struct process_state *process = member->process;
    const struct process_usage before = process->latest, *now = &process->latest;
    uint64_t *values = stats->totals.values;
    if (!process_usage_read(member->thread->pid, member->thread->tid, &process->latest))
        return;
    count_times(process, values);
    count_storage(stats, process, &before);
    values[STATS_MINOR_FAULTS] += excess(now->minor_faults, before.minor_faults);
    values[STATS_MAJOR_FAULTS] += excess(now->major_faults, before.major_faults);
    values[STATS_PEAK_RSS] = max_u64(values[STATS_PEAK_RSS], now->peak_rss);
}

static void note_thread_count(struct stats *stats)
{
    uint64_t *most = &stats->totals.values[STATS_THREADS];
    *most = max_u64(*most, stats->living_threads);
}

/* The kernel counts from zero for a new thread or process. Of an old one, the past is left out. */
static void begin_thread(struct stats *stats, const struct thread *thread, bool is_new)
{
    struct process_state *process = map_get(&stats->processes, thread->pid);
    if (!process) {
        map_put(&stats->processes, thread->pid, process = NEW(struct process_state));
        process->first.has_storage = true;
        if (!is_new)
            process_usage_read(thread->pid, thread->tid, &process->first);
        process->latest = process->first;
    }
    process->threads++;
    process->living_threads++;
    stats->living_threads++;
    note_thread_count(stats);
    struct thread_state *state = vec_slot(&stats->threads, thread->index);
    *state = (struct thread_state){thread, process};
    if (!is_new)
        sample_thread(state, (struct stats_totals){0}.values, &(struct storage_usage){0});
}

static void stop_following(struct stats *stats, struct thread_state *state)
{
    state->has_exited = true;
    state->process->living_threads--;
    stats->living_threads--;
}

static void exit_thread(struct stats *stats, struct thread_state *state)
{
    struct process_state *process = state->process;
    sample_thread(state, stats->totals.values, &process->thread_storage);
    stop_following(stats, state);
    if (process->living_threads)
        return;
    sample_process(stats, state);
    stats->totals.values[STATS_DESCRIPTORS] = process->latest.descriptors;
    stats->totals.values[STATS_RSS] = process->latest.rss;
}

static void end_thread(struct stats *stats, struct thread_state *state)
{
    if (!state->has_exited)
        stop_following(stats, state);
    if (!--state->process->threads)
        free(map_remove(&stats->processes, state->thread->pid));
    *state = (struct thread_state){0};
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct stats *stats = CONTAINER_OF(sink, struct stats, sink);
    if (event->type == EVENT_CALL_ENTER) {
        const struct call *call = event->call;
        stats->totals.values[STATS_SYSCALLS] += call->callee->kind == CALL_SYSCALL;
    } else if (event->type == EVENT_THREAD_BEGIN) {
        begin_thread(stats, event->thread, event->begin.origin == THREAD_CLONED);
    } else if (event->type == EVENT_THREAD_EXITING || event->type == EVENT_THREAD_END) {
        struct thread_state *state = vec_slot(&stats->threads, event->thread->index);
        if (state->thread && event->type == EVENT_THREAD_END)
            end_thread(stats, state);
        else if (state->thread && !state->has_exited)
            exit_thread(stats, state);
    }
}

void stats_sample(struct stats *stats)
{
    uint64_t *values = stats->totals.values;
    if (stats->living_threads)
        values[STATS_DESCRIPTORS] = values[STATS_RSS] = 0;
    vec_for_each (state, &stats->threads)
        if (state->thread && !state->has_exited)
            sample_thread(state, values, &state->process->thread_storage);
    stats->round++;
    vec_for_each (state, &stats->threads) {
        if (!state->thread || state->has_exited || state->process->sampled_in == stats->round)
            continue;
        state->process->sampled_in = stats->round;
        sample_process(stats, state);
        values[STATS_DESCRIPTORS] += state->process->latest.descriptors;
        values[STATS_RSS] += state->process->latest.rss;
    }
}

struct stats_totals stats_take(struct stats *stats)
{
    struct stats_totals totals = stats->totals;
    struct transfer_counts counts = transfers_counts(stats->transfers);
    uint64_t *counted = stats->counted.messages;
    totals.values[STATS_MESSAGES_RECEIVED] =
        advance(&counted[TRANSFER_READ], counts.messages[TRANSFER_READ]);
    totals.values[STATS_MESSAGES_SENT] =
        advance(&counted[TRANSFER_WRITE], counts.messages[TRANSFER_WRITE]);
    stats->totals = (struct stats_totals){0};
    note_thread_count(stats);
    return totals;
}

struct stats *stats_create(const struct transfers *transfers, struct sink *notices)
{
    struct stats *stats = NEW(struct stats);
    *stats = (struct stats){.sink = {accept_event}, .notices = notices, .transfers = transfers};
    return stats;
}

void stats_destroy(struct stats *stats)
{
    map_deinit_and_free(&stats->processes);
    vec_deinit(&stats->threads);
    free(stats);
}

struct sink *stats_sink(struct stats *stats)
{
    return &stats->sink;
}
