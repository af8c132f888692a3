#include "views/stats/stats.h"

#include "model/transfer.h"

static void add_usage(uint64_t *totals, const uint64_t *values)
{
    for (size_t i = 0; i < USAGE_FIRST_LEVEL; i++)
        totals[i] += values[i];
    totals[USAGE_THREADS] = max_u64(totals[USAGE_THREADS], values[USAGE_THREADS]);
    totals[USAGE_PEAK_RSS] = max_u64(totals[USAGE_PEAK_RSS], values[USAGE_PEAK_RSS]);
    totals[USAGE_DESCRIPTORS] = values[USAGE_DESCRIPTORS];
    totals[USAGE_RSS] = values[USAGE_RSS];
}

static void accept_event(struct sink *sink, const struct event *event)
{
    uint64_t *totals = CONTAINER_OF(sink, struct stats, sink)->totals.values;
    if (event->type == EVENT_CALL_ENTER) {
        totals[USAGE_SYSCALLS] += event->call->callee->kind == CALL_SYSCALL;
    } else if (event->type == EVENT_TRANSFERS_COUNTED) {
        totals[USAGE_MESSAGES_RECEIVED] += event->transfer_counts->messages[TRANSFER_READ];
        totals[USAGE_MESSAGES_SENT] += event->transfer_counts->messages[TRANSFER_WRITE];
    } else {
        add_usage(totals, event->usage->values);
    }
}

void stats_init(struct stats *stats)
{
    *stats = (struct stats){.sink = {accept_event}};
}
