#include "sources/perf/perf_ring.h"

#include "base/alloc.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct perf_event_attr perf_software_event(enum perf_sw_ids id)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(struct perf_event_attr),
        .config = id,
        .exclude_kernel = true,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
}

int perf_open_in_group(const struct perf_event_attr *attributes, pid_t tid, int processor,
                       int leader)
{
    return (int)syscall(SYS_perf_event_open, attributes, tid, processor, leader,
                        PERF_FLAG_FD_CLOEXEC);
}

int perf_open(const struct perf_event_attr *attributes, pid_t tid, int processor)
{
    return perf_open_in_group(attributes, tid, processor, -1);
}

bool perf_can_open(const struct perf_event_attr *attributes)
{
    int fd = perf_open(attributes, 0, -1);
    return fd >= 0 && close(fd) == 0;
}

struct perf_event_mmap_page *perf_ring_map(int fd, size_t size)
{
    void *ring =
        mmap(NULL, (size_t)getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return ring == MAP_FAILED ? NULL : ring;
}

bool perf_ring_init(struct perf_ring *ring, int processor, size_t size, struct error *error)
{
    struct perf_event_attr idle = perf_software_event(PERF_COUNT_SW_DUMMY);
    idle.disabled = true;
    *ring = (struct perf_ring){.processor = processor, .fd = perf_open(&idle, 0, processor)};
    if (ring->fd < 0)
        return fail_errno(error, "cannot open a perf event on processor %d", processor);
    ring->control = perf_ring_map(ring->fd, size);
    if (ring->control)
        return true;
    error_set_errno(error, "cannot lock memory for perf events");
    close(ring->fd);
    return false;
}

void perf_ring_deinit(struct perf_ring *ring)
{
    munmap(ring->control, ring->control->data_offset + ring->control->data_size);
    if (ring->fd >= 0)
        close(ring->fd);
    free(ring->joined);
}

bool perf_ring_peek(struct perf_ring *ring)
{
    const struct perf_event_mmap_page *control = ring->control;
    if (ring->header.size)
        return true;
    if (__atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE) == control->data_tail)
        return false;

    /* Records are aligned to the size of their header, so that part never wraps. */
    const uint8_t *data = (const uint8_t *)control + control->data_offset;
    size_t offset = control->data_tail & (control->data_size - 1);
    size_t before_end = control->data_size - offset;
    const uint8_t *record = data + offset;
    memcpy(&ring->header, record, sizeof ring->header);
    if (ring->header.size > before_end) {
        ring->joined = xreallocarray(ring->joined, ring->header.size, 1);
        memcpy(ring->joined, record, before_end);
        memcpy(ring->joined + before_end, data, ring->header.size - before_end);
        record = ring->joined;
    }
    ring->body = cursor_from((struct cursor){record, ring->header.size}, sizeof ring->header);
    return true;
}

void perf_ring_pop(struct perf_ring *ring)
{
    uint64_t tail = ring->control->data_tail + ring->header.size;
    __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
    ring->header.size = 0;
}
