#include "sources/perf/collector.h"

#include "arch/unwind.h"
#include "base/clock.h"
#include "sources/perf/collector_parts.h"
#include "sources/perf/perf_events.h"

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

struct collector *collector_create(struct perf_scope *scope, struct sink *notices)
{
    struct collector *collector = NEW(struct collector);
    *collector = (struct collector){
        .scope = scope,
        .notices = notices,
        .rings = {TIME_IN_SAMPLE, TIME_FROM_END},
    };
    return collector;
}

void collector_destroy(struct collector *collector)
{
    vec_for_each (subscription, &collector->subscriptions)
        perf_spread_close(&subscription->spread);
    vec_deinit(&collector->subscriptions);
    map_deinit(&collector->by_id);
    perf_rings_close(&collector->rings);
    known_threads_deinit(&collector->threads);
    free(collector);
}

void collector_watch(struct collector *collector, const struct watch *watch)
{
    vec_push(&collector->subscriptions, (struct subscription){*watch});
}

void collector_follow_threads(struct collector *collector, struct sink *sink)
{
    vec_push(&collector->threads.sinks, sink);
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
        attributes.exclude_idle = attributes.freq;
        attributes.mmap = attributes.mmap2 = watch->follows_mappings;
        attributes.exclude_callchain_kernel = watch->user_only;
    } else if (watch->finds_abi) {
        /* The kernel says which ABI only along with a register. */
        uint64_t registers = abis[0]->unwind->perf_mask;
        attributes.sample_type |= PERF_SAMPLE_REGS_USER;
        attributes.sample_regs_user = registers & -registers;
    }
    return attributes;
}

static bool open_subscription(struct collector *collector, struct subscription *subscription,
                              struct error *error)
{
    const struct watch *watch = &subscription->watch;
    struct perf_event_attr attributes = watch->event ? hit_attributes(watch) : thread_attributes();
    attributes.sample_type |= SAMPLE_BASICS;
    attributes.sample_id_all = true;
    attributes.read_format = collector->counts_losses ? PERF_READ_LOST : 0;
    const char *name = watch->event                   ? watch->event->name
                       : collector->scope->is_machine ? "the whole machine"
                                                      : "kernel events";
    return perf_spread_open(&subscription->spread, collector->scope, &attributes, EACH_PROCESSOR,
                            name, error);
}

static bool connect_descriptor(struct collector *collector, struct subscription *subscription,
                               const struct perf_descriptor *descriptor, struct error *error)
{
    const struct watch *watch = &subscription->watch;
    uint64_t id;
    if (watch->filter && ioctl(descriptor->fd, PERF_EVENT_IOC_SET_FILTER, watch->filter) != 0)
        return fail_errno(error, "the kernel refuses the filter '%s' on %s", watch->filter,
                          watch->event->name);
    vec_for_each (ring, &collector->rings.rings) {
        if (ring->processor != descriptor->processor)
            continue;
        if (ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0 ||
            ioctl(descriptor->fd, PERF_EVENT_IOC_ID, &id) != 0)
            return fail_errno(error, "cannot record on processor %d", ring->processor);
        if (watch->event)
            map_put(&collector->by_id, id, subscription);
    }
    return true;
}

static bool open_all(struct collector *collector, struct error *error)
{
    vec_for_each (subscription, &collector->subscriptions) {
        if (open_subscription(collector, subscription, error))
            continue;
        /* If the first is refused, so would all be. */
        if (!subscription->watch.is_optional || error->code != EPERM ||
            subscription == collector->subscriptions.items)
            return false;
        sink_notice(collector->notices, "%s is left out: the kernel will not record it",
                    subscription->watch.event->name);
    }
    if (!perf_rings_open(&collector->rings, RING_SIZE, error))
        return false;
    vec_for_each (subscription, &collector->subscriptions)
        vec_for_each (descriptor, &subscription->spread.descriptors)
            if (!connect_descriptor(collector, subscription, descriptor, error))
                return false;
    return true;
}

/* A thread may be gone from /proc by the time that its first event is read. */
static void learn_names(struct collector *collector, uint64_t now)
{
    DIR *processes = collector->scope->is_machine ? opendir("/proc") : NULL;
    vec_for_each (pid, &collector->scope->pids)
        known_threads_add_process(&collector->threads, *pid, now);
    if (!processes)
        return;
    for (struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            known_threads_add_process(&collector->threads, pid, now);
    }
    closedir(processes);
}

bool collector_start(struct collector *collector, struct error *error)
{
    if (!collector->subscriptions.count && !collector->threads.sinks.count)
        return true;
    struct perf_event_attr probe = thread_attributes();
    probe.read_format = PERF_READ_LOST;
    collector->counts_losses = perf_can_open(&probe);
    vec_push(&collector->subscriptions, (struct subscription){0});
    if (!open_all(collector, error))
        return false;

    const struct subscription *threads = &vec_last(&collector->subscriptions);
    collector->drained_at = clock_now();
    perf_spread_enable(&threads->spread, collector->scope);
    learn_names(collector, collector->drained_at);
    vec_for_each (subscription, &collector->subscriptions)
        perf_spread_enable(&subscription->spread, collector->scope);
    collector->is_running = true;
    return true;
}

int collector_fd(const struct collector *collector)
{
    return collector->is_running ? collector->rings.epoll : -1;
}

uint64_t collector_deadline(const struct collector *collector)
{
    return collector->is_running ? collector->drained_at + DRAIN_PERIOD : TIME_NEVER;
}

void collector_catch_up(struct collector *collector, uint64_t time)
{
    if (!collector->is_running || collector->is_delivering)
        return;
    collector->is_delivering = true;
    for (struct perf_ring *ring; (ring = perf_rings_earliest(&collector->rings, time));
         perf_ring_pop(ring))
        collector_take(collector, ring);
    collector->is_delivering = false;
}

static void tell_losses(struct collector *collector, uint64_t lost)
{
    if (lost <= collector->lost_told)
        return;
    uint64_t untold = lost - collector->lost_told;
    collector->lost_told = lost;
    collector->told_at = clock_now();
    sink_notice(collector->notices,
                "%" PRIu64 " kernel events were lost, as xtrace could not keep up", untold);
}

void collector_drain(struct collector *collector)
{
    if (!collector->is_running)
        return;
    uint64_t now = collector->drained_at = clock_now();
    collector_catch_up(collector, now);
    known_threads_prune(&collector->threads, now);
    if (now - collector->told_at > LOSS_NOTICE_PERIOD)
        tell_losses(collector, collector->lost);
    sink_send(collector->notices, &(struct event){.type = EVENT_IDLE, .time = now});
}

static struct watch_reading add_readings(struct watch_reading a, struct watch_reading b)
{
    return (struct watch_reading){a.count + b.count, a.lost + b.lost};
}

static struct watch_reading reading_of(const struct subscription *subscription)
{
    struct watch_reading total = subscription->earlier;
    vec_for_each (descriptor, &subscription->spread.descriptors) {
        struct watch_reading part = {0};
        if (read(descriptor->fd, &part, sizeof part) > 0)
            total = add_readings(total, part);
    }
    return total;
}

/* Of the watches with this sink, or of all for NULL. */
static struct watch_reading read_total(const struct collector *collector, const struct sink *sink)
{
    struct watch_reading total = {0};
    vec_for_each (subscription, &collector->subscriptions)
        if (!sink || subscription->watch.sink == sink)
            total = add_readings(total, reading_of(subscription));
    return total;
}

uint64_t collector_count(const struct collector *collector, const struct sink *sink)
{
    return read_total(collector, sink).count;
}

/* The kernel can change an event's period, but not once its first thread's copy has ended. */
static void reopen(struct collector *collector, struct subscription *subscription, unsigned rate)
{
    struct subscription old = *subscription;
    struct error error;
    subscription->spread = (struct perf_spread){0};
    subscription->watch.rate = rate;
    bool is_open = open_subscription(collector, subscription, &error);
    vec_for_each (descriptor, &subscription->spread.descriptors)
        is_open = is_open && connect_descriptor(collector, subscription, descriptor, &error);
    if (!is_open) {
        perf_spread_close(&subscription->spread);
        *subscription = old;
        return;
    }
    perf_spread_disable(&old.spread);
    perf_spread_enable(&subscription->spread, collector->scope);
    subscription->earlier = reading_of(&old);
    perf_spread_close(&old.spread);
}

void collector_change_rate(struct collector *collector, const struct sink *sink, unsigned rate)
{
    vec_for_each (subscription, &collector->subscriptions)
        if (subscription->watch.sink == sink)
            reopen(collector, subscription, rate);
}

/* A ring tells of its losses only before its next record, and there may be none. */
void collector_flush(struct collector *collector)
{
    collector_drain(collector);
    if (collector->is_running)
        tell_losses(collector,
                    collector->counts_losses ? read_total(collector, NULL).lost : collector->lost);
}

void collector_stop(struct collector *collector)
{
    vec_for_each (subscription, &collector->subscriptions)
        perf_spread_disable(&subscription->spread);
    collector_flush(collector);
    collector->is_running = false;
    known_threads_end_all(&collector->threads, clock_now());
}

const struct thread *collector_thread(const struct collector *collector, pid_t tid)
{
    return known_threads_find(&collector->threads, tid);
}
