#include "sources/perf/perf_ring.h"

#include "base/alloc.h"

#include <string.h>
#include <sys/ioctl.h>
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

static struct perf_event_mmap_page *map(int fd, size_t size, int protection)
{
    void *ring = mmap(NULL, (size_t)getpagesize() + size, protection, MAP_SHARED, fd, 0);
    return ring == MAP_FAILED ? NULL : ring;
}

struct perf_event_mmap_page *perf_ring_map(int fd, size_t size)
{
    return map(fd, size, PROT_READ | PROT_WRITE);
}

/* The kernel overwrites a ring whose reader cannot write where it has got to. */
static bool init(struct perf_ring *ring, int processor, size_t size, bool is_overwritten,
                 struct error *error)
{
    struct perf_event_attr idle = perf_software_event(PERF_COUNT_SW_DUMMY);
    idle.disabled = true;
    idle.write_backward = is_overwritten;
    *ring = (struct perf_ring){.processor = processor, .fd = perf_open(&idle, 0, processor)};
    if (ring->fd < 0)
        return fail_errno(error, "cannot open a perf event on processor %d", processor);
    ring->control = map(ring->fd, size, PROT_READ | (is_overwritten ? 0 : PROT_WRITE));
    if (ring->control)
        return true;
    error_set_errno(error, "cannot lock memory for perf events");
    close(ring->fd);
    return false;
}

bool perf_ring_init(struct perf_ring *ring, int processor, size_t size, struct error *error)
{
    return init(ring, processor, size, false, error);
}

bool perf_ring_init_overwritten(struct perf_ring *ring, int processor, size_t size,
                                struct error *error)
{
    return init(ring, processor, size, true, error);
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

/* It is written backwards, from zero down. */
uint64_t perf_ring_written(const struct perf_ring *ring)
{
    return -__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

struct cursor perf_ring_copy_latest(const struct perf_ring *ring, uint8_t *copy)
{
    const uint8_t *data = (const uint8_t *)ring->control + ring->control->data_offset;
    size_t size = ring->control->data_size;
    ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
    uint64_t written = perf_ring_written(ring);
    size_t newest = -written & (size - 1);
    memcpy(copy, data + newest, size - newest);
    memcpy(copy + size - newest, data, newest);
    ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
    return (struct cursor){copy, min_u64(written, size)};
}
