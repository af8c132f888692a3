#include "kernel/recorder.h"

#include "arch/unwind.h"
#include "base/clock.h"
#include "kernel/perf_events.h"
#include "kernel/recorder_parts.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    RING_SIZE = 8 << 20,
};

/* A ring wakes its reader only when half full, lest a wakeup's own events cause the next. */
#define DRAIN_PERIOD (50 * NS_PER_MS)
#define LOSS_NOTICE_PERIOD NS_PER_SECOND

struct recorder *recorder_create(struct perf_scope *scope, struct sink *notices)
{
    struct recorder *recorder = NEW(struct recorder);
    *recorder = (struct recorder){
        .scope = scope,
        .notices = notices,
        .rings = {TIME_IN_SAMPLE, TIME_FROM_END},
    };
    return recorder;
}

void recorder_destroy(struct recorder *recorder)
{
    vec_for_each (subscription, &recorder->subscriptions)
        perf_spread_close(&subscription->spread);
    vec_deinit(&recorder->subscriptions);
    map_deinit(&recorder->by_id);
    perf_rings_close(&recorder->rings);
    known_threads_deinit(&recorder->threads);
    free(recorder);
}

void recorder_watch(struct recorder *recorder, const struct watch *watch)
{
    vec_push(&recorder->subscriptions, (struct subscription){*watch});
}

void recorder_follow_threads(struct recorder *recorder, struct sink *sink)
{
    vec_push(&recorder->threads.sinks, sink);
}

static struct perf_event_attr thread_attributes(void)
{
    struct perf_event_attr attributes = perf_software_event(PERF_COUNT_SW_DUMMY);
    attributes.disabled = attributes.task = attributes.comm = attributes.comm_exec = true;
    return attributes;
}

static struct perf_event_attr hit_attributes(const struct watch *watch)
{
    struct perf_event_attr attributes = kernel_event_attributes(watch->event);
    attributes.exclude_kernel = attributes.exclude_hv = watch->user_only;
    attributes.freq = watch->event->occurs == OCCURS_STEADILY;
    attributes.sample_period = attributes.freq ? watch->rate : 1;
    if (watch_has_fields(watch))
        attributes.sample_type |= PERF_SAMPLE_RAW;
    if (watch->copies_stacks) {
        perf_ask_for_stacks(&attributes, watch->rate ? NS_PER_SECOND / watch->rate : TIME_NEVER);
        attributes.exclude_idle = attributes.mmap = attributes.mmap2 = attributes.freq;
    } else if (watch->finds_abi) {
        /* The kernel says which ABI only along with a register. */
        uint64_t registers = abis[0]->unwind->perf_mask;
        attributes.sample_type |= PERF_SAMPLE_REGS_USER;
        attributes.sample_regs_user = registers & -registers;
    }
    return attributes;
}

static bool open_subscription(struct recorder *recorder, struct subscription *subscription,
                              struct error *error)
{
    const struct watch *watch = &subscription->watch;
    struct perf_event_attr attributes = watch->event ? hit_attributes(watch) : thread_attributes();
    attributes.sample_type |= SAMPLE_BASICS;
    attributes.sample_id_all = true;
    attributes.read_format = recorder->counts_losses ? PERF_READ_LOST : 0;
    const char *name = watch->event                  ? watch->event->name
                       : recorder->scope->is_machine ? "the whole machine"
                                                     : "kernel events";
    return perf_spread_open(&subscription->spread, recorder->scope, &attributes, EACH_PROCESSOR,
                            name, error);
}

static bool connect_descriptor(struct recorder *recorder, struct subscription *subscription,
                               const struct perf_descriptor *descriptor, struct error *error)
{
    const struct watch *watch = &subscription->watch;
    uint64_t id;
    if (watch->filter && ioctl(descriptor->fd, PERF_EVENT_IOC_SET_FILTER, watch->filter) != 0)
        return fail_errno(error, "the kernel refuses the filter '%s' on %s", watch->filter,
                          watch->event->name);
    vec_for_each (ring, &recorder->rings.rings) {
        if (ring->processor != descriptor->processor)
            continue;
        if (ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0 ||
            ioctl(descriptor->fd, PERF_EVENT_IOC_ID, &id) != 0)
            return fail_errno(error, "cannot record on processor %d", ring->processor);
        if (watch->event)
            map_put(&recorder->by_id, id, subscription);
    }
    return true;
}

static bool open_all(struct recorder *recorder, struct error *error)
{
    vec_for_each (subscription, &recorder->subscriptions) {
        if (open_subscription(recorder, subscription, error))
            continue;
        /* If the first is refused, so would all be. */
        if (!subscription->watch.is_optional || error->code != EPERM ||
            subscription == recorder->subscriptions.items)
            return false;
        sink_notice(recorder->notices, "%s is left out: the kernel will not record it",
                    subscription->watch.event->name);
    }
    if (!perf_rings_open(&recorder->rings, RING_SIZE, error))
        return false;
    vec_for_each (subscription, &recorder->subscriptions)
        vec_for_each (descriptor, &subscription->spread.descriptors)
            if (!connect_descriptor(recorder, subscription, descriptor, error))
                return false;
    return true;
}

/* A thread may be gone from /proc by the time that its first event is read. */
static void learn_names(struct recorder *recorder, uint64_t now)
{
    DIR *processes = recorder->scope->is_machine ? opendir("/proc") : NULL;
    vec_for_each (pid, &recorder->scope->pids)
        known_threads_add_process(&recorder->threads, *pid, now);
    if (!processes)
        return;
    for (struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            known_threads_add_process(&recorder->threads, pid, now);
    }
    closedir(processes);
}

bool recorder_start(struct recorder *recorder, struct error *error)
{
    if (!recorder->subscriptions.count && !recorder->threads.sinks.count)
        return true;
    struct perf_event_attr probe = thread_attributes();
    probe.read_format = PERF_READ_LOST;
    recorder->counts_losses = perf_can_open(&probe);
    vec_push(&recorder->subscriptions, (struct subscription){0});
    if (!open_all(recorder, error))
        return false;

    const struct subscription *threads = &vec_last(&recorder->subscriptions);
    recorder->drained_at = clock_now();
    perf_spread_enable(&threads->spread, recorder->scope);
    learn_names(recorder, recorder->drained_at);
    vec_for_each (subscription, &recorder->subscriptions)
        perf_spread_enable(&subscription->spread, recorder->scope);
    recorder->is_running = true;
    return true;
}

int recorder_fd(const struct recorder *recorder)
{
    return recorder->is_running ? recorder->rings.epoll : -1;
}

uint64_t recorder_deadline(const struct recorder *recorder)
{
    return recorder->is_running ? recorder->drained_at + DRAIN_PERIOD : TIME_NEVER;
}

void recorder_catch_up(struct recorder *recorder, uint64_t time)
{
    if (!recorder->is_running || recorder->is_delivering)
        return;
    recorder->is_delivering = true;
    for (struct perf_ring *ring; (ring = perf_rings_earliest(&recorder->rings, time));
         perf_ring_pop(ring))
        recorder_take(recorder, ring);
    recorder->is_delivering = false;
}

static void tell_losses(struct recorder *recorder, uint64_t lost)
{
    if (lost <= recorder->lost_told)
        return;
    uint64_t untold = lost - recorder->lost_told;
    recorder->lost_told = lost;
    recorder->told_at = clock_now();
    sink_notice(recorder->notices,
                "%" PRIu64 " kernel events were lost, as xtrace could not keep up", untold);
}

void recorder_drain(struct recorder *recorder)
{
    if (!recorder->is_running)
        return;
    uint64_t now = recorder->drained_at = clock_now();
    recorder_catch_up(recorder, now);
    known_threads_prune(&recorder->threads, now);
    if (now - recorder->told_at > LOSS_NOTICE_PERIOD)
        tell_losses(recorder, recorder->lost);
    sink_send(recorder->notices, &(struct event){.type = EVENT_IDLE, .time = now});
}

/* In the order of read(2). */
struct reading {
    uint64_t count, lost;
};

/* Of the watches with this sink, or of all for NULL. */
static struct reading read_total(const struct recorder *recorder, const struct sink *sink)
{
    struct reading total = {0};
    vec_for_each (subscription, &recorder->subscriptions) {
        if (sink && subscription->watch.sink != sink)
            continue;
        vec_for_each (descriptor, &subscription->spread.descriptors) {
            struct reading part = {0};
            if (read(descriptor->fd, &part, sizeof part) > 0)
                total = (struct reading){total.count + part.count, total.lost + part.lost};
        }
    }
    return total;
}

uint64_t recorder_count(const struct recorder *recorder, const struct sink *sink)
{
    return read_total(recorder, sink).count;
}

/* A ring tells of its losses only before its next record, and there may be none. */
void recorder_flush(struct recorder *recorder)
{
    recorder_drain(recorder);
    if (recorder->is_running)
        tell_losses(recorder,
                    recorder->counts_losses ? read_total(recorder, NULL).lost : recorder->lost);
}

void recorder_stop(struct recorder *recorder)
{
    vec_for_each (subscription, &recorder->subscriptions)
        perf_spread_disable(&subscription->spread);
    recorder_flush(recorder);
    recorder->is_running = false;
    known_threads_end_all(&recorder->threads, clock_now());
}

const struct thread *recorder_thread(const struct recorder *recorder, pid_t tid)
{
    return known_threads_find(&recorder->threads, tid);
}
