/*
 * Opening a perf event over a scope: on every processor for the whole machine, or else on every
 * thread of some processes, from which the kernel hands it down to new threads. Nothing is stopped.
 */
#pragma once

#include "host/procfs.h"
#include "model/kernel_event.h"

enum {
    MOST_CORE_KINDS = 8
};

struct perf_scope {
    bool is_machine;
    pid_list pids;
    pid_t command; /* or 0; it is watched from its exec on */
    bool follows_forks;
    pid_t own[2]; /* xtrace's processes */
    /* Set if threads began too fast for an event to be sure of having them all. */
    bool may_miss_threads;
    /* If the processor has several kinds of core, the type of each one's counters. */
    uint32_t core_kinds[MOST_CORE_KINDS];
    size_t core_kind_count;
};

#define PERF_EVENT_SOURCES "/sys/bus/event_source/devices"

/* Call it before opening hardware counters, with that folder. */
void perf_scope_find_core_kinds(struct perf_scope *scope, const char *event_sources);

static inline bool perf_scope_is_own(const struct perf_scope *scope, pid_t pid)
{
    return pid == scope->own[0] || pid == scope->own[1];
}

/* One event's descriptors. All zeroes is none. */
struct perf_spread {
    VEC(struct perf_descriptor {
        int fd;
        int processor; /* or -1 for any */
        pid_t tid;     /* or -1 for any */
        bool is_twin;  /* of the one before, for another kind of core; they share their enabled time
                        */
    })
    descriptors;
};

enum perf_processors {
    ANY_PROCESSOR,  /* enough to count a thread's events */
    EACH_PROCESSOR, /* for an event that writes to rings */
    ONE_PROCESSOR,  /* the first */
};

/* `attributes` are disabled ones. `name` is for the error, which gives the cause and a remedy. */
bool perf_spread_open(struct perf_spread *spread, struct perf_scope *scope,
                      const struct perf_event_attr *attributes, enum perf_processors processors,
                      const char *name, struct error *error);
void perf_spread_enable(const struct perf_spread *spread, const struct perf_scope *scope);
void perf_spread_disable(const struct perf_spread *spread);
void perf_spread_close(struct perf_spread *spread);

/* For one that xtrace can do without: NULL unless it can be had. tracefs need not be mounted. */
const struct kernel_event *tracepoint_if_allowed(const char *name);

/* Says why perf_event_open failed with errno. `tid` is -1 for the whole machine. Returns false. */
bool perf_explain_refusal(const struct perf_event_attr *attributes, pid_t tid, const char *name,
                          struct error *error);
/* Only the cause and the remedy. The caller frees it. */
char *perf_refusal_reason(int cause, const struct perf_event_attr *attributes, pid_t tid);
