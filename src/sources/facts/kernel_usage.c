#include "sources/facts/kernel_usage.h"

#include "sources/facts/message_counts.h"
#include "sources/perf/perf_ring.h"

#include <sys/ioctl.h>
#include <unistd.h>

static const struct counted_event {
    enum usage_counter counter;
    const char *tracepoint, *filter;
    enum perf_sw_ids software; /* if it is no tracepoint */
} events[] = {
    {USAGE_SYSCALLS, "raw_syscalls:sys_enter"},
    /* The low bits are the states of a thread that is not ready to run. */
    {USAGE_VOLUNTARY_SWITCHES, "sched:sched_switch", "prev_state & 255"},
    {USAGE_INVOLUNTARY_SWITCHES, "sched:sched_switch", "!(prev_state & 255)"},
    {USAGE_MINOR_FAULTS, .software = PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {USAGE_MAJOR_FAULTS, .software = PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {USAGE_USER_TIME, .software = PERF_COUNT_SW_TASK_CLOCK},
};

struct kernel_usage {
    struct perf_spread spreads[COUNT_OF(events)];
    struct usage taken;
    struct message_counts *messages;
};

bool kernel_usage_is_allowed(void)
{
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (events[i].tracepoint && !tracepoint_if_allowed(events[i].tracepoint))
            return false;
    return true;
}

static bool open_event(struct perf_spread *spread, const struct counted_event *event,
                       struct perf_scope *scope, struct error *error)
{
    struct kernel_event software = {"counters", PERF_TYPE_SOFTWARE, event->software};
    const struct kernel_event *kind =
        event->tracepoint ? tracepoint_find(event->tracepoint, error) : &software;
    if (!kind)
        return false;
    struct perf_event_attr attributes = kernel_event_attributes(kind);
    if (!perf_spread_open(spread, scope, &attributes, ANY_PROCESSOR, kind->name, error))
        return false;
    vec_for_each (descriptor, &spread->descriptors)
        if (event->filter && ioctl(descriptor->fd, PERF_EVENT_IOC_SET_FILTER, event->filter) != 0)
            return fail_errno(error, "the kernel refuses a filter on %s", kind->name);
    return true;
}

struct kernel_usage *kernel_usage_create(struct perf_scope *scope, struct collector *collector,
                                         struct error *error)
{
    struct kernel_usage *usage = NEW(struct kernel_usage);
    bool is_open = true;
    for (size_t i = 0; is_open && i < COUNT_OF(events); i++)
        is_open = open_event(&usage->spreads[i], &events[i], scope, error);
    if (!is_open || !(usage->messages = message_counts_create(collector, error))) {
        kernel_usage_destroy(usage);
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(events); i++)
        perf_spread_enable(&usage->spreads[i], scope);
    return usage;
}

void kernel_usage_destroy(struct kernel_usage *usage)
{
    if (!usage)
        return;
    for (size_t i = 0; i < COUNT_OF(events); i++)
        perf_spread_close(&usage->spreads[i]);
    message_counts_destroy(usage->messages);
    free(usage);
}

void kernel_usage_stop(struct kernel_usage *usage)
{
    for (size_t i = 0; i < COUNT_OF(events); i++)
        perf_spread_disable(&usage->spreads[i]);
}

struct usage kernel_usage_take(struct kernel_usage *usage, bool is_report)
{
    struct usage gained = {0};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        uint64_t total = 0, part, *taken = &usage->taken.values[events[i].counter];
        vec_for_each (descriptor, &usage->spreads[i].descriptors)
            total += read(descriptor->fd, &part, sizeof part) == sizeof part ? part : 0;
        gained.values[events[i].counter] = excess(total, *taken);
        *taken = max_u64(total, *taken);
    }
    struct transfer_counts counts = message_counts_take(usage->messages, is_report);
    gained.values[USAGE_MESSAGES_RECEIVED] = counts.messages[TRANSFER_READ];
    gained.values[USAGE_MESSAGES_SENT] = counts.messages[TRANSFER_WRITE];
    return gained;
}
