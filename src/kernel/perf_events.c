#include "kernel/perf_events.h"

#include "arch/unwind.h"
#include "base/clock.h"
#include "base/vec.h"
#include "kernel/perf_ring.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    STACK_COPY_SIZE = 60 << 10, /* a whole record must be under 64 KiB */
    SMALLEST_RING = 128 << 10,
    LARGEST_RING = 16 << 20,
    ALL_RINGS = 64 << 20,
    FORMAT_LOST = 1 << 4, /* PERF_FORMAT_LOST, which older headers lack */
};

/* Reading a large program's symbols keeps xtrace from the rings for about this long. */
#define SLACK (300 * NS_PER_MS)
/* Samples are unwound soon, while their process still has its mappings. */
#define WAKE_PERIOD (4 * NS_PER_MS)

struct perf_events {
    struct perf_event_attr attributes;
    VEC(struct perf_ring) rings;
    int epoll;
};

struct perf_clock {
    VEC(int) fds;
};

static struct perf_event_attr clock_attributes(const struct perf_config *config)
{
    struct perf_event_attr attributes = perf_software_event(PERF_COUNT_SW_CPU_CLOCK);
    attributes.sample_period = config->period;
    attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |
                             PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = abis[0]->unwind->perf_mask;
    attributes.sample_stack_user = STACK_COPY_SIZE;
    attributes.exclude_callchain_user = true;
    attributes.exclude_callchain_kernel = !config->kernel_frames;
    attributes.sample_id_all = attributes.mmap = attributes.comm = true;
    attributes.context_switch = config->switches;
    attributes.wakeup_events = 1 + WAKE_PERIOD / config->period;
    return attributes;
}

static bool can_open(const struct perf_event_attr *attributes)
{
    int fd = perf_open(attributes, 0, -1);
    return fd >= 0 && close(fd) == 0;
}

/* Tries the event on xtrace itself, with each thing that the kernel may lack or forbid. */
static bool settle_attributes(struct perf_event_attr *attributes, struct error *error)
{
    if (!can_open(attributes))
        return fail_errno(error, "perf events are not available");
    attributes->exclude_kernel = false;
    attributes->exclude_kernel = !can_open(attributes);
    /* A ring tells of its losses only before its next record, and there may be none. */
    attributes->read_format = FORMAT_LOST;
    attributes->read_format = can_open(attributes) ? FORMAT_LOST : 0;
    return true;
}

static void close_rings(struct perf_events *events)
{
    vec_for_each (ring, &events->rings)
        perf_ring_deinit(ring);
    vec_deinit(&events->rings);
}

static bool open_rings(struct perf_events *events, int processors, size_t size, struct error *error)
{
    for (int processor = 0; processor < processors; processor++) {
        struct perf_ring ring;
        if (perf_ring_init(&ring, processor, size, error)) {
            vec_push(&events->rings, ring);
            epoll_ctl(events->epoll, EPOLL_CTL_ADD, ring.fd, &(struct epoll_event){EPOLLIN});
        } else if (error->code != ENODEV) { /* which is a processor that is offline */
            close_rings(events);
            return false;
        }
    }
    return events->rings.count > 0;
}

/* As large as the rate calls for, and the limit on locked memory allows. */
static bool open_largest_rings(struct perf_events *events, const struct perf_config *config,
                               struct error *error)
{
    int processors = (int)sysconf(_SC_NPROCESSORS_CONF);
    uint64_t wanted = config->switches ? LARGEST_RING : SLACK / config->period * STACK_COPY_SIZE;
    size_t size = SMALLEST_RING;
    while (size < wanted && size < LARGEST_RING && size * (size_t)processors < ALL_RINGS)
        size *= 2;
    for (; size >= SMALLEST_RING; size /= 2)
        if (open_rings(events, processors, size, error))
            return true;
    return false;
}

struct perf_events *perf_events_create(const struct perf_config *config, struct error *error)
{
    struct perf_events *events = NEW(struct perf_events);
    events->attributes = clock_attributes(config);
    events->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (settle_attributes(&events->attributes, error) && open_largest_rings(events, config, error))
        return events;
    perf_events_destroy(events);
    return NULL;
}

void perf_events_destroy(struct perf_events *events)
{
    if (!events)
        return;
    close_rings(events);
    close(events->epoll);
    free(events);
}

int perf_events_fd(const struct perf_events *events)
{
    return events->epoll;
}

bool perf_events_see_kernel(const struct perf_events *events)
{
    return !events->attributes.exclude_kernel;
}

static uint64_t next_word(struct cursor *cursor)
{
    return cursor_unsigned(cursor, sizeof(uint64_t));
}

/* A sample begins with the pid, the tid and the time; any other record ends with them. */
static struct cursor identity_of(const struct perf_ring *ring)
{
    size_t size = 2 * sizeof(uint64_t);
    bool is_first = ring->header.type == PERF_RECORD_SAMPLE;
    return cursor_from(ring->body, is_first ? 0 : excess(ring->body.left, size));
}

static uint64_t time_of(const struct perf_ring *ring)
{
    struct cursor identity = identity_of(ring);
    next_word(&identity);
    return next_word(&identity);
}

static void parse_sample(struct cursor body, struct perf_record *record)
{
    size_t register_count = (size_t)__builtin_popcountll(abis[0]->unwind->perf_mask);
    record->kernel_chain = cursor_take(&body, next_word(&body) * sizeof(uint64_t));
    if (next_word(&body) != PERF_SAMPLE_REGS_ABI_NONE)
        record->registers = cursor_take(&body, register_count * sizeof(uint64_t));
    struct cursor room = cursor_take(&body, next_word(&body));
    if (room.left)
        record->stack = cursor_take(&room, next_word(&body));
}

static bool parse(const struct perf_ring *ring, struct perf_record *record)
{
    struct cursor body = ring->body, identity = identity_of(ring);
    uint16_t flags = ring->header.misc;
    cursor_take(&identity, sizeof(pid_t));
    record->tid = (pid_t)cursor_unsigned(&identity, sizeof(pid_t));
    record->time = next_word(&identity);
    switch (ring->header.type) {
    case PERF_RECORD_SAMPLE:
        record->type = RECORD_SAMPLE;
        record->in_kernel = (flags & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
        parse_sample(identity, record);
        return true;
    case PERF_RECORD_MMAP:
        record->type = RECORD_MAPPING;
        return true;
    case PERF_RECORD_COMM: /* one thread may name another */
        record->type = RECORD_NAME;
        cursor_take(&body, sizeof(pid_t));
        record->tid = (pid_t)cursor_unsigned(&body, sizeof(pid_t));
        record->name = cursor_string(&body);
        return true;
    case PERF_RECORD_SWITCH:
        record->type = !(flags & PERF_RECORD_MISC_SWITCH_OUT)        ? RECORD_SWITCH_IN
                       : flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RECORD_PREEMPTION
                                                                     : RECORD_BLOCK;
        return true;
    default:
        return false;
    }
}

static struct perf_ring *earliest_ring(struct perf_events *events, uint64_t before)
{
    struct perf_ring *earliest = NULL;
    vec_for_each (ring, &events->rings) {
        if (perf_ring_peek(ring) && time_of(ring) < before) {
            earliest = ring;
            before = time_of(ring);
        }
    }
    return earliest;
}

uint64_t perf_events_drain(struct perf_events *events,
                           void (*handle)(void *context, const struct perf_record *record),
                           void *context)
{
    uint64_t lost = 0, now = clock_now();
    for (struct perf_ring *ring; (ring = earliest_ring(events, now)); perf_ring_pop(ring)) {
        struct perf_record record = {0};
        if (ring->header.type == PERF_RECORD_LOST) {
            struct cursor past_id = cursor_from(ring->body, sizeof(uint64_t));
            lost += events->attributes.read_format ? 0 : next_word(&past_id);
        } else if (parse(ring, &record)) {
            handle(context, &record);
        }
    }
    return lost;
}

bool perf_record_registers(const struct perf_record *record, const struct abi *abi,
                           struct frame_registers *registers)
{
    const struct abi_unwind *unwind = abi->unwind;
    struct cursor words = record->registers;
    registers->known = (1U << unwind->register_count) - 1;
    for (size_t i = 0; i < unwind->register_count; i++)
        registers->value[unwind->perf_order[i]] = abi_word(abi, next_word(&words));
    registers->pc = registers->value[unwind->return_address];
    return !words.failed;
}

struct perf_clock *perf_clock_create(struct perf_events *events, pid_t tid, struct error *error)
{
    struct perf_clock *clock = NEW(struct perf_clock);
    vec_for_each (ring, &events->rings) {
        int fd = perf_open(&events->attributes, tid, ring->processor);
        if (fd >= 0)
            vec_push(&clock->fds, fd);
        if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0) {
            error_set_errno(error, "cannot open perf events for thread %d", tid);
            perf_clock_destroy(clock);
            return NULL;
        }
    }
    return clock;
}

void perf_clock_destroy(struct perf_clock *clock)
{
    if (!clock)
        return;
    vec_for_each (fd, &clock->fds)
        close(*fd);
    vec_deinit(&clock->fds);
    free(clock);
}

struct perf_reading perf_clock_read(const struct perf_clock *clock)
{
    struct perf_reading total = {0};
    vec_for_each (fd, &clock->fds) {
        struct perf_reading part = {0};
        if (read(*fd, &part, sizeof part) > 0) {
            total.time += part.time;
            total.lost += part.lost;
        }
    }
    return total;
}
