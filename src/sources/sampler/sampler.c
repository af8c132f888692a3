/* The sampler's threads, and when each is looked at. */
#include "sources/sampler/sampler.h"

#include "base/clock.h"
#include "host/kernel_symbols.h"
#include "host/procfs.h"
#include "host/resource_usage.h"
#include "sources/perf/collector.h"
#include "sources/perf/perf_ring.h"
#include "sources/sampler/sampler_parts.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

/* With perf events, a CPU profile needs the counters only to say what its samples missed. */
#define COUNTER_PERIOD (100 * NS_PER_MS)
#define REFUSAL_PERIOD (250 * NS_PER_MS)

enum {
    /* Of many threads, one that has not run for this many looks gets only every such look. */
    IDLE_STRIDE = 8,
    FEW_THREADS = 16,
    /* Looking takes no more than about one part in this many of a processor. */
    TICK_SPACING = 10,
    /* With so few, a sample that stood for more than its thread ran would show in the total. */
    THREADS_WITHOUT_HEAD_START = 4,
};

#define SHORTEST_FIRST_PERIOD (50 * NS_PER_US)

/*
 * A thread that began a whole period anew would get no sample if it ended sooner. So each begins
 * part of the way through one, and its chance of a sample is in proportion to the time that it
 * runs. Multiples of the golden ratio spread those starts more evenly than random numbers would.
 */
static uint64_t next_head_start(struct sampler *sampler)
{
    uint64_t count = sampler->clocks_opened++;
    if (count < THREADS_WITHOUT_HEAD_START)
        return 0;
    uint64_t fraction = count * UINT64_C(0x9e3779b97f4a7c15) >> 48;
    uint64_t period = sampler->config.period;
    return min_u64(period * fraction >> 16, excess(period, SHORTEST_FIRST_PERIOD));
}

static void open_clock(struct sampler *sampler, struct sampled_thread *sampled)
{
    struct error error;
    if (sampler->has_quick_clock)
        sampled->clocked = sampled->head_start = next_head_start(sampler);
    if (!sampler->perf)
        return;
    sampled->head_start = next_head_start(sampler);
    sampled->clock = perf_clock_create(sampler->perf, sampled->tid,
                                       sampler->config.period - sampled->head_start, &error);
    if (sampled->clock || error.code == ESRCH || sampler->has_threads_without_clock)
        return;
    sampler->has_threads_without_clock = true;
    sink_notice(sampler->config.sink, "%s; such threads are sampled by stopping them with ptrace",
                error.message);
}

static void start_thread(struct sampler *sampler, struct sampled_thread *sampled)
{
    sampled->schedule_fd = schedule_open(sampled->tid);
    if (sampled->schedule_fd < 0 && errno != ENOENT && errno != ESRCH)
        sink_notice(sampler->config.sink, "cannot watch thread %d: %s", sampled->tid,
                    strerror(errno));
    open_clock(sampler, sampled);
    sampled->comm = procfs_comm(sampled->tid);
    sampled->system_time = thread_system_time(sampled->tid);
    thread_status_read(sampled->tid, &sampled->status);
    schedule_read(sampled->schedule_fd, &sampled->schedule);
    sampled->looked_at = sampled->tasks.looked_at = clock_now();
    if (!sampler->began_at)
        sampler->began_at = sampled->looked_at;
}

/* Threads found at the attach wait for sampler_start, so as not to lengthen their pause. */
static struct sampled_thread *add_thread(struct sampler *sampler, const struct thread *thread)
{
    struct sampled_thread *sampled = NEW(struct sampled_thread);
    *sampled = (struct sampled_thread){.thread = thread, .tid = thread->tid, .schedule_fd = -1};
    map_put(&sampler->threads, (uint64_t)thread->tid, sampled);
    if (sampler->is_running)
        start_thread(sampler, sampled);
    return sampled;
}

static void destroy_thread(struct sampled_thread *sampled)
{
    if (sampled->schedule_fd >= 0)
        close(sampled->schedule_fd);
    perf_clock_destroy(sampled->clock);
    vec_deinit(&sampled->stack.frames);
    vec_deinit(&sampled->wait.stack.frames);
    vec_deinit(&sampled->known_registers);
    vec_deinit(&sampled->owed.kernel_frames);
    tasks_deinit(&sampled->tasks);
    free(sampled);
}

static void settle(struct sampler *sampler, struct sampled_thread *sampled)
{
    uint64_t lost = sampled->clock ? perf_clock_read(sampled->clock).lost : 0;
    sampler->lost += lost - sampled->lost;
    sampled->lost = lost;
    if (!sampler->config.is_machine)
        cpu_settle(sampler, sampled);
    waits_settle(sampler, sampled);
    tasks_settle(sampler, sampled);
}

static void end_thread(struct sampler *sampler, struct sampled_thread *sampled, uint64_t time,
                       bool is_killed)
{
    if (sampler->is_running) {
        waits_end(sampler, sampled, time, is_killed);
        sampler_drain(sampler);
        settle(sampler, sampled);
        if (sampler->threads.count == 1)
            cpu_settle_ended(sampler, sampled);
        cpu_note_end(sampler, sampled);
    }
    destroy_thread(map_remove(&sampler->threads, (uint64_t)sampled->tid));
}

/* For the command, and a thread that has taken its leader's id. */
static struct sampled_thread *add_after_exec(struct sampler *sampler, const struct thread *thread)
{
    map_for_each (entry, &sampler->threads) {
        struct sampled_thread *sampled = entry->value;
        if (sampled->thread == thread) {
            end_thread(sampler, sampled, clock_now(), false);
            break;
        }
    }
    return add_thread(sampler, thread);
}

static void take_exec(struct sampler *sampler, struct sampled_thread *sampled,
                      const struct thread *thread)
{
    if (!sampled)
        sampled = add_after_exec(sampler, thread);
    sampled->exec_time = clock_now();
    sampled->stack.frames.count = sampled->known_registers.count = sampled->stops = 0;
}

static void take_snapshot(struct sampler *sampler, struct sampled_thread *sampled,
                          const struct event *snapshot)
{
    if (sampled->owed.wants_snapshot)
        cpu_take_owed_stack(sampler, sampled, snapshot);
    bool is_wanted = sampled->wants_snapshot;
    sampled->wants_snapshot = false;
    if (!is_wanted || !snapshot->registers || snapshot->snapshot.unstoppable)
        return;
    if (sampled->wait.is_open)
        waits_take_snapshot(sampler, sampled, snapshot);
    else
        cpu_take_snapshot(sampler, sampled, snapshot);
}

static void accept(struct sink *sink, const struct event *event)
{
    struct sampler *sampler = CONTAINER_OF(sink, struct sampler, sink);
    struct sampled_thread *sampled = map_get(&sampler->threads, (uint64_t)event->thread->tid);
    /* A command is still xtrace's own code, until its exec. */
    if (event->type == EVENT_THREAD_BEGIN && event->begin.origin != THREAD_STARTED) {
        add_thread(sampler, event->thread);
    } else if (event->type == EVENT_EXEC) {
        take_exec(sampler, sampled, event->thread);
    } else if (sampled && event->type == EVENT_THREAD_END) {
        end_thread(sampler, sampled, clock_now(), WIFSIGNALED(event->end.status));
    } else if (event->type == EVENT_THREAD_EXITING) {
        sampler_drain(sampler); /* while its mappings can still be read */
    } else if (sampled && event->type == EVENT_SNAPSHOT) {
        take_snapshot(sampler, sampled, event);
    }
}

/* The kernel's threads wait nearly always, and for nothing that a user could change. */
static bool is_worth_watching(const struct sampler *sampler, const struct thread *thread)
{
    return thread->tid > 0 && !perf_scope_is_own(sampler->config.scope, thread->pid) &&
           !procfs_is_kernel_thread(thread->tid);
}

static void accept_from_collector(struct sink *sink, const struct event *event)
{
    struct sampler *sampler = CONTAINER_OF(sink, struct sampler, from_collector);
    struct sampled_thread *sampled = map_get(&sampler->threads, (uint64_t)event->thread->tid);
    if (event->type == EVENT_HIT && sampler->is_running)
        cpu_take_hit(sampler, event);
    else if (event->type == EVENT_THREAD_BEGIN && is_worth_watching(sampler, event->thread))
        add_thread(sampler, event->thread);
    else if (event->type == EVENT_EXEC && sampled)
        take_exec(sampler, sampled, event->thread);
    else if (event->type == EVENT_THREAD_END && sampled)
        end_thread(sampler, sampled, event->time, false);
}

struct sampler *sampler_create(const struct sampler_config *config)
{
    struct sampler *sampler = NEW(struct sampler);
    *sampler = (struct sampler){
        .sink = {accept}, .from_collector = {accept_from_collector}, .config = *config};
    return sampler;
}

void sampler_destroy(struct sampler *sampler)
{
    map_for_each (entry, &sampler->threads)
        destroy_thread(entry->value);
    map_deinit(&sampler->threads);
    perf_events_destroy(sampler->perf);
    socket_roles_deinit(&sampler->sockets);
    map_deinit(&sampler->queue_locks);
    free(sampler->stack_copy);
    block_copy_deinit(&sampler->heap_copy);
    vec_deinit(&sampler->hit_stack.frames);
    free(sampler);
}

struct sink *sampler_sink(struct sampler *sampler)
{
    return &sampler->sink;
}

static void tell_of_hidden_kernel(const struct sampler *sampler)
{
    if (!sampler->config.causes)
        sink_notice(sampler->config.sink,
                    "CPU time in the kernel is counted, but has no stacks: "
                    "kernel.perf_event_paranoid forbids them; run xtrace with sudo");
}

static void open_perf(struct sampler *sampler)
{
    const struct sampler_config *config = &sampler->config;
    if (config->only_counts_cpu)
        return;
    struct perf_config wanted = {
        .period = config->period, /* also off the CPU, for where a thread is preempted */
        .kernel_frames = config->kernel_frames && config->on_cpu,
        .switches = config->pauses,
    };
    struct error error;
    sampler->perf = perf_events_create(&wanted, &error);
    sampler->has_threads_without_clock = !sampler->perf;
    if (!sampler->perf && config->on_cpu)
        sink_notice(config->sink, "%s; running threads are sampled by stopping them with ptrace",
                    error.message);
    if (!sampler->perf && config->pauses)
        sink_notice(config->sink, "%s; without them there is no histogram", error.message);
    if (sampler->perf && config->on_cpu && !perf_events_see_kernel(sampler->perf))
        tell_of_hidden_kernel(sampler);
    else if (sampler->perf && wanted.kernel_frames)
        kernel_symbols_read();
}

static void use_collector(struct sampler *sampler)
{
    const struct sampler_config *config = &sampler->config;
    if (config->off_cpu || !config->is_machine)
        collector_follow_threads(config->collector, &sampler->from_collector);
    if (!config->on_cpu)
        return;
    struct perf_event_attr with_kernel = perf_software_event(PERF_COUNT_SW_CPU_CLOCK);
    with_kernel.exclude_kernel = false;
    sampler->collects_kernel = config->is_machine || perf_can_open(&with_kernel);
    if (sampler->collects_kernel)
        kernel_symbols_read();
    else
        tell_of_hidden_kernel(sampler);
    collector_watch(config->collector,
                    &(struct watch){.event = kernel_counter_find("cpu-clock"),
                                    .sink = &sampler->from_collector,
                                    .copies_stacks = true,
                                    .follows_mappings = true,
                                    .user_only = !sampler->collects_kernel,
                                    .rate = (unsigned)(NS_PER_SECOND / config->period)});
}

bool sampler_start(struct sampler *sampler, struct error *error)
{
    if (access("/proc/self/schedstat", R_OK) != 0)
        return fail_errno(error, "profiles need a kernel built with CONFIG_SCHED_INFO: cannot "
                                 "read /proc/self/schedstat");
    (sampler->config.collector ? use_collector : open_perf)(sampler);
    sampler->is_running = true;
    map_for_each (entry, &sampler->threads)
        start_thread(sampler, entry->value);
    return true;
}

int sampler_fd(const struct sampler *sampler)
{
    return sampler->perf ? perf_events_fd(sampler->perf) : -1;
}

void sampler_drain(struct sampler *sampler)
{
    if (sampler->perf)
        sampler->lost += perf_events_drain(sampler->perf, cpu_take_record, sampler);
}

static bool is_due(const struct sampler *sampler, const struct sampled_thread *sampled)
{
    return sampler->threads.count <= FEW_THREADS || sampled->idle_looks < IDLE_STRIDE ||
           (sampler->ticks + sampled->thread->index) % IDLE_STRIDE == 0;
}

/* Uneven, so as not to keep step with a program that works to a timer. */
static uint64_t tick_period(const struct sampler *sampler)
{
    uint64_t period = sampler->config.off_cpu || sampler->has_threads_without_clock
                          ? sampler->config.period
                          : COUNTER_PERIOD;
    return period / 2 + hash_bytes(&sampler->ticks, sizeof sampler->ticks) % period;
}

uint64_t sampler_tick(struct sampler *sampler)
{
    sampler_drain(sampler);
    uint64_t now = clock_now(), cost = own_cpu_time();
    cpu_suit_clock(sampler);
    sampler->ticks++;
    sampler->wants_snapshots = false;
    map_for_each (entry, &sampler->threads) {
        struct sampled_thread *sampled = entry->value;
        /* With no engine, a snapshot may be put off for as long as the wait lasts. */
        sampled->wants_snapshot &= sampler->config.collector && sampled->wait.is_open;
        if (is_due(sampler, sampled))
            waits_look(sampler, sampled);
        sampler->wants_snapshots |= sampled->wants_snapshot || sampled->owed.wants_snapshot;
    }
    /* The lesser of two, as one tick that had to read a file's symbols says nothing of the next. */
    cost = own_cpu_time() - cost;
    uint64_t usual_cost = min_u64(cost, sampler->last_cost);
    sampler->last_cost = cost;
    map_for_each (entry, &sampler->threads)
        tasks_look(sampler, entry->value);
    uint64_t gap = max_u64(tick_period(sampler), TICK_SPACING * usual_cost);
    sampler->look_gap = gap * (sampler->threads.count <= FEW_THREADS ? 1 : IDLE_STRIDE);
    return now + gap;
}

bool sampler_take_wish_for_snapshots(struct sampler *sampler)
{
    bool wants = sampler->wants_snapshots && sampler->is_running && !sampler->config.is_machine;
    sampler->wants_snapshots = false;
    return wants;
}

void sampler_visit_wishes(struct sampler *sampler,
                          bool (*stop)(void *context, const struct thread *thread), void *context)
{
    uint64_t now = clock_now();
    map_for_each (entry, &sampler->threads) {
        struct sampled_thread *sampled = entry->value;
        if ((sampled->wants_snapshot || sampled->owed.wants_snapshot) &&
            now >= sampled->unstoppable_until && !stop(context, sampled->thread))
            sampled->unstoppable_until = now + REFUSAL_PERIOD;
    }
}

bool sampler_wants_snapshot(void *context, const struct thread *thread)
{
    const struct sampler *sampler = context;
    const struct sampled_thread *sampled = map_get(&sampler->threads, (uint64_t)thread->tid);
    return sampled && (sampled->wants_snapshot || sampled->owed.wants_snapshot);
}

void sampler_flush(struct sampler *sampler)
{
    if (!sampler->is_running)
        return;
    sampler->flushed_at = clock_now();
    map_for_each (entry, &sampler->threads) {
        struct sampled_thread *sampled = entry->value;
        waits_look(sampler, sampled);
        /* The lock may have changed hands since the wait began. */
        if (sampled->wait.is_open)
            locks_look(sampler, sampled);
        tasks_look(sampler, sampled);
    }
    sampler_drain(sampler);
    struct sampled_thread *heir = NULL;
    map_for_each (entry, &sampler->threads) {
        struct sampled_thread *sampled = entry->value;
        settle(sampler, sampled);
        heir = heir && heir->tid < sampled->tid ? heir : sampled;
    }
    if (heir)
        cpu_settle_ended(sampler, heir);
    if (sampler->lost)
        sink_notice(sampler->config.sink,
                    "%" PRIu64 " samples or other records were lost, as xtrace could not keep up; "
                    "their CPU time is shown as not sampled; try a lower --rate",
                    sampler->lost);
    sampler->lost = 0;
}

uint64_t sampler_take_elapsed(struct sampler *sampler)
{
    uint64_t elapsed = sampler->began_at ? excess(sampler->flushed_at, sampler->began_at) : 0;
    sampler->began_at = sampler->flushed_at;
    return elapsed;
}

void sampler_stop(struct sampler *sampler)
{
    sampler_flush(sampler);
    sampler->is_running = false;
}
