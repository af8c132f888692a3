/* One processor's ring of perf records. Events write to it through PERF_EVENT_IOC_SET_OUTPUT. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#include <linux/perf_event.h>
#include <sys/types.h>

enum {
    PERF_READ_LOST = 1 << 4 /* PERF_FORMAT_LOST, which older headers lack */
};

struct perf_ring {
    int processor;
    int fd; /* of an idle event on xtrace itself, so that the ring outlives every target */
    struct perf_event_mmap_page *control;
    uint8_t *joined; /* room for a record that wraps round the end */

    /* The oldest record, from perf_ring_peek until perf_ring_pop. */
    struct perf_event_header header;
    struct cursor body;
};

/* `size` is a power of two. */
bool perf_ring_init(struct perf_ring *ring, int processor, size_t size, struct error *error);
void perf_ring_deinit(struct perf_ring *ring);
/* For the `control` of a ring that one event has to itself. NULL on failure. */
struct perf_event_mmap_page *perf_ring_map(int fd, size_t size);

/* False if the ring is empty. */
bool perf_ring_peek(struct perf_ring *ring);
void perf_ring_pop(struct perf_ring *ring);

/* A ring that keeps only the latest records, for events with `write_backward`. It is not popped. */
bool perf_ring_init_overwritten(struct perf_ring *ring, int processor, size_t size,
                                struct error *error);
uint64_t perf_ring_written(const struct perf_ring *ring);
/* Its records, newest first; the last may be cut short. `copy` has room for the whole ring. */
struct cursor perf_ring_copy_latest(const struct perf_ring *ring, uint8_t *copy);

/* Whether that record is a sample taken in the kernel. */
static inline bool perf_ring_is_of_kernel(const struct perf_ring *ring)
{
    return (ring->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
}

/* An event that needs no privilege and keeps xtrace's clock, as all that share a ring must. */
struct perf_event_attr perf_software_event(enum perf_sw_ids id);
/* perf_event_open(2). */
int perf_open(const struct perf_event_attr *attributes, pid_t tid, int processor);
int perf_open_in_group(const struct perf_event_attr *attributes, pid_t tid, int processor,
                       int leader);
/* Tries it on xtrace itself. */
bool perf_can_open(const struct perf_event_attr *attributes);
