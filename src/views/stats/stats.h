/*
 * The counters of the traced processes, summed over a period. Most are the kernel's, read when a
 * period ends and when a thread does. Syscalls and messages are counted from the calls.
 */
#pragma once

#include "sources/facts/transfers.h"

enum {
    STATS_BLOCK_SIZE = 512
};

enum stats_counter {
    /* These are for the period: divide by its length for a rate. Times are nanoseconds. */
    STATS_USER_TIME,
    STATS_SYSTEM_TIME,
    STATS_QUEUE_TIME, /* ready to run, and waiting for a processor */
    STATS_SYSCALLS,
    STATS_MINOR_FAULTS,
    STATS_MAJOR_FAULTS,
    STATS_BLOCKS_IN,
    STATS_BLOCKS_OUT,
    STATS_VOLUNTARY_SWITCHES, /* less STATS_STOPS, which the kernel counts among them */
    STATS_INVOLUNTARY_SWITCHES,
    STATS_MESSAGES_RECEIVED,
    STATS_MESSAGES_SENT,
    STATS_STOPS, /* how often xtrace stopped a thread */

    /* These are levels at its end, or as the last process exited. */
    STATS_FIRST_LEVEL,
    STATS_THREADS = STATS_FIRST_LEVEL, /* the most at once */
    STATS_DESCRIPTORS,
    STATS_RSS,      /* bytes */
    STATS_PEAK_RSS, /* of the largest process, in its whole life */
    STATS_COUNT,
};

struct stats_totals {
    uint64_t values[STATS_COUNT];
};

/* `transfers` supplies the messages, and must outlive it. */
struct stats *stats_create(const struct transfers *transfers, struct sink *notices);
void stats_destroy(struct stats *stats);

#define STATS_EVENTS (THREAD_EVENTS | EVENT_BIT(EVENT_THREAD_EXITING) | EVENT_BIT(EVENT_CALL_ENTER))

/* It wants its events from the start. */
struct sink *stats_sink(struct stats *stats);

/* Reads the kernel's counters of the threads that are left. Call it before a detach, too. */
void stats_sample(struct stats *stats);

/* Returns the period up to the latest sample, and begins a new one. */
struct stats_totals stats_take(struct stats *stats);
