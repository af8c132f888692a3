/*
 * Counts calls of kernel functions, and sends them as EVENT_COUNTED.
 *
 * There are two ways. Kprobes feed a histogram that the kernel keeps, so no rate is too high; but
 * each takes the kernel tens of milliseconds to remove, and the table has a fixed size. The
 * function tracer hooks any number at once, but writes a record of each call for xtrace to count,
 * and may overrun. Either way, a notice says how many calls were missed.
 */
#pragma once

#include "sources/kfunc/kfunc_list.h"
#include "sources/perf/collector.h"

struct kfunc_config {
    const struct pattern_list *patterns;
    bool of_machine, follows_forks;
    bool by_thread; /* each count is to say whose it is */
    struct collector *collector;
    struct sink *sink;
};

/* Hooks the functions, which may take a while, but counts nothing yet. */
struct kfunc_counter *kfunc_counter_create(const struct kfunc_config *config, struct error *error);
void kfunc_counter_destroy(struct kfunc_counter *counter);

bool kfunc_counter_start(struct kfunc_counter *counter, struct perf_scope *scope,
                         struct error *error);
/* Empties the kernel's buffers. Returns when to do so again, or 0 if there are none. */
uint64_t kfunc_counter_drain(struct kfunc_counter *counter);
/* Sends what has been counted since the last time. */
bool kfunc_counter_settle(struct kfunc_counter *counter, struct error *error);
bool kfunc_counter_stop(struct kfunc_counter *counter, struct error *error);
/* Takes everything out of the kernel. Destroying does too, but cannot tell of a failure. */
bool kfunc_counter_unhook(struct kfunc_counter *counter, struct error *error);
