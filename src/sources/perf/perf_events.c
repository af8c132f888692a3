#include "sources/perf/perf_events.h"

#include "arch/unwind.h"
#include "base/clock.h"
#include "base/vec.h"
#include "sources/perf/perf_rings.h"
#include "sources/perf/perf_scope.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    STACK_COPY_SIZE = 60 << 10, /* a whole record must be under 64 KiB */
};

/* Reading a large program's symbols keeps xtrace from the rings for about this long. */
#define SLACK (300 * NS_PER_MS)
/* Samples are unwound soon, while their process still has its mappings. */
#define WAKE_PERIOD (4 * NS_PER_MS)

struct perf_events {
    struct perf_event_attr attributes;
    struct perf_rings rings;
};

/* A thread's event on one processor. */
struct clock_part {
    int fd;
    uint64_t slowed_at; /* when it was given the usual period; TIME_NEVER until then */
    uint64_t unclaimed; /* time after the first sample, which the next is to stand for too */
};

struct perf_clock {
    VEC(struct clock_part) parts; /* by ring */
    uint64_t first_period, period;
};

void perf_ask_for_user_stack(struct perf_event_attr *attributes, uint32_t size)
{
    attributes->sample_type |=
        PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_regs_user = abis[0]->unwind->perf_mask;
    attributes->sample_stack_user = size;
}

void perf_ask_for_stacks(struct perf_event_attr *attributes, uint64_t period)
{
    perf_ask_for_user_stack(attributes, STACK_COPY_SIZE);
    attributes->mmap = true;
    attributes->wakeup_events = 1 + WAKE_PERIOD / period;
}

static struct perf_event_attr clock_attributes(const struct perf_config *config)
{
    struct perf_event_attr attributes = perf_software_event(PERF_COUNT_SW_CPU_CLOCK);
    attributes.sample_period = config->period;
    attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    perf_ask_for_stacks(&attributes, config->period);
    attributes.exclude_callchain_kernel = !config->kernel_frames;
    attributes.sample_id_all = attributes.comm = true;
    attributes.context_switch = config->switches;
    return attributes;
}

/* Tries the event on xtrace itself, with each thing that the kernel may lack or forbid. */
static bool settle_attributes(struct perf_event_attr *attributes, struct error *error)
{
    /* Some kernels refuse a request for their frames, even from an event that excludes them. */
    struct perf_event_attr with_kernel = *attributes;
    with_kernel.exclude_kernel = false;
    attributes->exclude_callchain_kernel = true;
    if (!perf_can_open(attributes)) {
        int cause = errno;
        AUTO_FREE char *reason = perf_refusal_reason(cause, attributes, 0);
        return fail(error, "perf events are not available: %s (%s)", strerror(cause), reason);
    }
    if (perf_can_open(&with_kernel))
        *attributes = with_kernel;
    /* A ring tells of its losses only before its next record, and there may be none. */
    attributes->read_format = PERF_READ_LOST;
    attributes->read_format = perf_can_open(attributes) ? PERF_READ_LOST : 0;
    return true;
}

struct perf_events *perf_events_create(const struct perf_config *config, struct error *error)
{
    struct perf_events *events = NEW(struct perf_events);
    events->attributes = clock_attributes(config);
    events->rings = (struct perf_rings){sizeof(uint64_t), sizeof(uint64_t)};
    uint64_t wanted = config->switches ? UINT64_MAX : SLACK / config->period * STACK_COPY_SIZE;
    if (settle_attributes(&events->attributes, error) &&
        perf_rings_open(&events->rings, wanted, error))
        return events;
    perf_events_destroy(events);
    return NULL;
}

void perf_events_destroy(struct perf_events *events)
{
    if (!events)
        return;
    perf_rings_close(&events->rings);
    free(events);
}

int perf_events_fd(const struct perf_events *events)
{
    return events->rings.epoll;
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

/* The user's part comes last: a mark, the pc, and then the return addresses. */
static void split_chain(struct perf_record *record, struct cursor chain)
{
    record->kernel_chain = chain;
    for (struct cursor rest = chain; rest.left;) {
        size_t before = chain.left - rest.left;
        if (next_word(&rest) != (uint64_t)PERF_CONTEXT_USER)
            continue;
        record->kernel_chain.left = before;
        record->user_chain = cursor_from(rest, sizeof(uint64_t));
        return;
    }
}

void perf_record_parse_stacks(struct perf_record *record, struct cursor body, struct cursor *fields)
{
    size_t register_count = (size_t)__builtin_popcountll(abis[0]->unwind->perf_mask);
    split_chain(record, cursor_take(&body, next_word(&body) * sizeof(uint64_t)));
    if (fields)
        *fields = cursor_take(&body, cursor_unsigned(&body, sizeof(uint32_t)));
    record->register_abi = next_word(&body);
    if (record->register_abi != PERF_SAMPLE_REGS_ABI_NONE)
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
        record->in_kernel = perf_ring_is_of_kernel(ring);
        perf_record_parse_stacks(record, identity, NULL);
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

uint64_t perf_events_drain(struct perf_events *events,
                           void (*handle)(void *context, const struct perf_record *record),
                           void *context)
{
    uint64_t lost = 0, now = clock_now();
    for (struct perf_ring *ring; (ring = perf_rings_earliest(&events->rings, now));
         perf_ring_pop(ring)) {
        struct perf_record record = {.ring = (size_t)(ring - events->rings.rings.items)};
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
    registers->known = (uint32_t)((UINT64_C(1) << unwind->register_count) - 1);
    for (size_t i = 0; i < unwind->register_count; i++)
        registers->value[unwind->perf_order[i]] = abi_word(abi, next_word(&words));
    registers->pc =
        unwind->has_link_register ? next_word(&words) : registers->value[unwind->return_address];
    return !words.failed;
}

struct perf_clock *perf_clock_create(struct perf_events *events, pid_t tid, uint64_t first_period,
                                     struct error *error)
{
    struct perf_event_attr attributes = events->attributes;
    struct perf_clock *clock = NEW(struct perf_clock);
    clock->period = attributes.sample_period;
    clock->first_period = attributes.sample_period = first_period;
    vec_for_each (ring, &events->rings.rings) {
        int fd = perf_open(&attributes, tid, ring->processor);
        if (fd >= 0)
            vec_push(&clock->parts, (struct clock_part){fd, TIME_NEVER});
        if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0) {
            error_set_errno(error, "cannot open perf events for thread %d", tid);
            perf_clock_destroy(clock);
            return NULL;
        }
    }
    return clock;
}

/* The kernel has no first period of its own, so the short one repeats until it is changed here. */
uint64_t perf_clock_take_sample(struct perf_clock *clock, const struct perf_record *sample)
{
    if (clock->first_period == clock->period)
        return clock->period;
    struct clock_part *part = &clock->parts.items[sample->ring];
    if (part->slowed_at == TIME_NEVER) {
        ioctl(part->fd, PERF_EVENT_IOC_PERIOD, &clock->period);
        part->slowed_at = clock_now();
        return clock->period;
    }
    part->unclaimed += sample->time < part->slowed_at ? clock->first_period : clock->period;
    uint64_t time = part->unclaimed < clock->period ? 0 : part->unclaimed;
    part->unclaimed -= time;
    return time;
}

void perf_clock_destroy(struct perf_clock *clock)
{
    if (!clock)
        return;
    vec_for_each (part, &clock->parts)
        close(part->fd);
    vec_deinit(&clock->parts);
    free(clock);
}

struct perf_reading perf_clock_read(const struct perf_clock *clock)
{
    struct perf_reading total = {0};
    vec_for_each (event, &clock->parts) {
        struct perf_reading part = {0};
        if (read(event->fd, &part, sizeof part) > 0) {
            total.time += part.time;
            total.lost += part.lost;
        }
    }
    return total;
}
