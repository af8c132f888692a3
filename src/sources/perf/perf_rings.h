/* A ring for each processor, read as one stream in order of time. */
#pragma once

#include "base/vec.h"
#include "sources/perf/perf_ring.h"

/* All zeroes but the two offsets is none. */
struct perf_rings {
    /* Where the time is: from the start of a sample's body, and from the end of any other. */
    size_t time_in_sample, time_from_end;
    VEC(struct perf_ring) rings;
    int epoll; /* readable when a ring wakes its reader */
};

/* Each of about `wanted` bytes, or as many as the limit on locked memory allows. */
bool perf_rings_open(struct perf_rings *rings, uint64_t wanted, struct error *error);
void perf_rings_close(struct perf_rings *rings);

/* The ring with the oldest record, if that is older than `before`. Pop it to get the next. */
struct perf_ring *perf_rings_earliest(struct perf_rings *rings, uint64_t before);
