#include "sources/perf/perf_rings.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    SMALLEST_RING = 128 << 10,
    LARGEST_RING = 16 << 20,
    ALL_RINGS = 64 << 20,
};

void perf_rings_close(struct perf_rings *rings)
{
    if (rings->rings.count)
        close(rings->epoll);
    vec_for_each (ring, &rings->rings)
        perf_ring_deinit(ring);
    vec_deinit(&rings->rings);
}

static bool open_rings(struct perf_rings *rings, int processors, size_t size, struct error *error)
{
    for (int processor = 0; processor < processors; processor++) {
        struct perf_ring ring;
        if (perf_ring_init(&ring, processor, size, error)) {
            if (!rings->rings.count)
                rings->epoll = epoll_create1(EPOLL_CLOEXEC);
            vec_push(&rings->rings, ring);
            epoll_ctl(rings->epoll, EPOLL_CTL_ADD, ring.fd, &(struct epoll_event){EPOLLIN});
        } else if (error->code != ENODEV) { /* which is a processor that is offline */
            perf_rings_close(rings);
            return false;
        }
    }
    return rings->rings.count > 0;
}

bool perf_rings_open(struct perf_rings *rings, uint64_t wanted, struct error *error)
{
    int processors = (int)sysconf(_SC_NPROCESSORS_CONF);
    size_t size = SMALLEST_RING;
    while (size < wanted && size < LARGEST_RING && size * (size_t)processors < ALL_RINGS)
        size *= 2;
    for (; size >= SMALLEST_RING; size /= 2)
        if (open_rings(rings, processors, size, error))
            return true;
    return false;
}

static uint64_t time_of(const struct perf_rings *rings, const struct perf_ring *ring)
{
    struct cursor time =
        cursor_from(ring->body, ring->header.type == PERF_RECORD_SAMPLE
                                    ? rings->time_in_sample
                                    : excess(ring->body.left, rings->time_from_end));
    return cursor_unsigned(&time, sizeof(uint64_t));
}

struct perf_ring *perf_rings_earliest(struct perf_rings *rings, uint64_t before)
{
    struct perf_ring *earliest = NULL;
    vec_for_each (ring, &rings->rings) {
        uint64_t time = perf_ring_peek(ring) ? time_of(rings, ring) : before;
        if (time < before) {
            earliest = ring;
            before = time;
        }
    }
    return earliest;
}
