#include "sources/perf/counters.h"

#include "base/clock.h"
#include "sources/perf/perf_ring.h"

#include <unistd.h>

/* In the order of read(2). With too few hardware counters, the kernel lets events take turns. */
struct reading {
    uint64_t count, enabled, running;
};

struct counter {
    struct sink sink;
    struct counters *counters;
    struct watch watch;
    const struct callee *callee;
    bool shows_zero;
    struct perf_spread spread;
    struct reading sent;
};

struct counters {
    struct counters_config config;
    VEC(struct counter *) all;
    bool has_stopped;
};

struct counters *counters_create(const struct counters_config *config)
{
    struct counters *counters = NEW(struct counters);
    counters->config = *config;
    return counters;
}

void counters_destroy(struct counters *counters)
{
    vec_for_each (counter, &counters->all) {
        perf_spread_close(&(*counter)->spread);
        free(*counter);
    }
    vec_deinit(&counters->all);
    free(counters);
}

static void send_count(const struct counter *counter, const struct thread *thread, uint64_t time,
                       uint64_t amount)
{
    sink_send(counter->counters->config.sink,
              &(struct event){EVENT_COUNTED, time, thread, .counted = {counter->callee, amount}});
}

static void take_hit(struct sink *sink, const struct event *event)
{
    struct counter *counter = CONTAINER_OF(sink, struct counter, sink);
    if (event->thread->tid < 0 || !event->hit->amount)
        return;
    counter->sent.count += event->hit->amount;
    send_count(counter, event->thread, event->time, event->hit->amount);
}

void counters_add(struct counters *counters, const struct watch *watch, bool shows_zero)
{
    struct counter *counter = NEW(struct counter);
    *counter = (struct counter){
        .sink = {take_hit},
        .counters = counters,
        .watch = *watch,
        .callee = callee_create(CALL_EVENT, watch->event->name, "kernel", abis[0]),
        .shows_zero = shows_zero,
    };
    vec_push(&counters->all, counter);
}

static bool start_counting(struct counter *counter, struct error *error)
{
    const struct kernel_event *event = counter->watch.event;
    struct perf_event_attr attributes = kernel_event_attributes(event);
    attributes.exclude_kernel = attributes.exclude_hv = counter->watch.user_only;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    return perf_spread_open(&counter->spread, counter->counters->config.scope, &attributes,
                            ANY_PROCESSOR, event->name, error);
}

static void start_splitting(struct counter *counter)
{
    enum {
        SAMPLES_PER_SECOND = 997
    };
    struct watch watch = counter->watch;
    watch.sink = &counter->sink;
    watch.skips_fields = true;
    watch.rate = SAMPLES_PER_SECOND;
    collector_watch(counter->counters->config.collector, &watch);
}

/* Samples would not show that counters took turns. The kernel opens a group only if it fits. */
static bool check_room(const struct counters *counters, struct error *error)
{
    VEC(int) group = {0};
    bool fits = true;
    vec_for_each (counter, &counters->all) {
        struct perf_event_attr attributes = kernel_event_attributes((*counter)->watch.event);
        attributes.exclude_kernel = true;
        if (!is_hardware_counter(&attributes) || !perf_can_open(&attributes))
            continue;
        attributes.disabled = !group.count; /* a member that is disabled takes no room */
        int fd = perf_open_in_group(&attributes, 0, -1, group.count ? group.items[0] : -1);
        fits &= fd >= 0;
        if (fd >= 0)
            vec_push(&group, fd);
    }
    vec_for_each (fd, &group)
        close(*fd);
    vec_deinit(&group);
    return fits || fail(error, "this machine has too few hardware counters to split so many "
                               "events; select fewer, or leave out --by");
}

bool counters_start(struct counters *counters, struct error *error)
{
    if (counters->config.collector) {
        vec_for_each (counter, &counters->all)
            start_splitting(*counter);
        return check_room(counters, error);
    }
    vec_for_each (counter, &counters->all)
        if (!start_counting(*counter, error))
            return false;
    vec_for_each (counter, &counters->all)
        perf_spread_enable(&(*counter)->spread, counters->config.scope);
    return true;
}

static struct reading read_total(const struct counter *counter)
{
    struct reading total = {0};
    vec_for_each (descriptor, &counter->spread.descriptors) {
        struct reading part;
        if (read(descriptor->fd, &part, sizeof part) == sizeof part)
            total = (struct reading){total.count + part.count,
                                     total.enabled + (descriptor->is_twin ? 0 : part.enabled),
                                     total.running + part.running};
    }
    return total;
}

static void send_total(struct counter *counter)
{
    struct sink *sink = counter->counters->config.sink;
    const struct kernel_event *event = counter->watch.event;
    struct reading total = read_total(counter);
    uint64_t amount = excess(total.count, counter->sent.count);
    uint64_t enabled = excess(total.enabled, counter->sent.enabled);
    uint64_t running = excess(total.running, counter->sent.running);
    counter->sent = total;
    if (event->occurs == OCCURS_STEADILY && running < enabled - enabled / 1000) {
        if (!running) {
            sink_notice(sink, "%s was not counted: no hardware counter was free", event->name);
            return;
        }
        double share = (double)running / (double)enabled;
        amount = (uint64_t)((double)amount / share);
        sink_notice(sink, "%s is an estimate: it had a hardware counter for %.0f%% of the time",
                    event->name, 100 * share);
    }
    if (amount || counter->shows_zero)
        send_count(counter, NULL, clock_now(), amount);
}

/* Only once all has stopped can the total be compared with what was recorded. */
static void send_remainder(struct counter *counter)
{
    const struct counters *counters = counter->counters;
    uint64_t total = counters->has_stopped
                         ? collector_count(counters->config.collector, &counter->sink)
                         : counter->sent.count;
    if (total > counter->sent.count || (!total && counter->shows_zero))
        send_count(counter, NULL, clock_now(), excess(total, counter->sent.count));
}

void counters_send(struct counters *counters)
{
    vec_for_each (counter, &counters->all)
        (counters->config.collector ? send_remainder : send_total)(*counter);
}

void counters_stop(struct counters *counters)
{
    counters->has_stopped = true;
    vec_for_each (counter, &counters->all)
        perf_spread_disable(&(*counter)->spread);
}
