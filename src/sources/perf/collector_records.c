/* From the collector's perf records to events. */
#include "base/intern.h"
#include "sources/perf/collector_parts.h"
#include "sources/perf/perf_events.h"
#include "symbols/address_space.h"
#include "symbols/mappings.h"

#include <sys/sysmacros.h>

static uint64_t next_word(struct cursor *cursor)
{
    return cursor_unsigned(cursor, sizeof(uint64_t));
}

static pid_t next_id(struct cursor *cursor)
{
    return (pid_t)cursor_signed(cursor, sizeof(pid_t));
}

static const struct abi *abi_of_registers(uint64_t kind)
{
    return abi_for_word_size(kind == PERF_SAMPLE_REGS_ABI_32 ? sizeof(uint32_t) : sizeof(uint64_t));
}

static void take_sample(struct collector *collector, const struct perf_ring *ring)
{
    struct cursor body = ring->body;
    const struct subscription *subscription = map_get(&collector->by_id, next_word(&body));
    if (!subscription)
        return;
    const struct watch *watch = &subscription->watch;
    struct hit hit = {.event = watch->event, .processor = ring->processor, .pc = next_word(&body)};
    pid_t pid = next_id(&body);
    pid_t tid = next_id(&body);
    struct event event = {.type = EVENT_HIT, .time = next_word(&body), .hit = &hit};
    if (watch->skips_own && perf_scope_is_own(collector->scope, pid))
        return;
    hit.address = next_word(&body);
    hit.amount = next_word(&body);
    if (watch_has_fields(watch) && !watch->copies_stacks)
        hit.fields = cursor_take(&body, cursor_unsigned(&body, sizeof(uint32_t)));
    struct perf_record stacks;
    if (watch->copies_stacks) {
        stacks = (struct perf_record){RECORD_SAMPLE, tid, event.time,
                                      .in_kernel = perf_ring_is_of_kernel(ring)};
        perf_record_parse_stacks(&stacks, body, watch_has_fields(watch) ? &hit.fields : NULL);
        hit.stacks = &stacks;
        hit.abi = abi_of_registers(stacks.register_abi);
    } else if (watch->finds_abi) {
        hit.abi = abi_of_registers(next_word(&body));
    }
    /* A thread that has been reaped has -1 for its ids. */
    event.thread = known_threads_get(&collector->threads, tid < 0 ? -1 : pid, tid, event.time);
    sink_send(watch->sink, &event);
}

static void take_birth_or_death(struct collector *collector, const struct perf_ring *ring,
                                uint64_t time)
{
    struct known_threads *threads = &collector->threads;
    struct cursor body = ring->body;
    pid_t pid = next_id(&body);
    pid_t parent_pid = next_id(&body);
    pid_t tid = next_id(&body);
    pid_t parent_tid = next_id(&body);
    if (ring->header.type == PERF_RECORD_EXIT)
        known_threads_exit(threads, tid, time);
    else if (tid)
        known_threads_fork(threads, known_threads_get(threads, parent_pid, parent_tid, time), pid,
                           tid, time);
}

static void take_name(struct collector *collector, const struct perf_ring *ring, uint64_t time)
{
    struct cursor body = ring->body;
    pid_t pid = next_id(&body);
    pid_t tid = next_id(&body);
    if (tid && ring->header.misc & PERF_RECORD_MISC_COMM_EXEC)
        known_threads_exec(&collector->threads, pid, cursor_string(&body), time);
    else if (tid)
        known_threads_rename(&collector->threads, pid, tid, cursor_string(&body), time);
}

static void take_mapping(struct collector *collector, struct cursor body)
{
    next_id(&body);
    const struct thread *thread = known_threads_find(&collector->threads, next_id(&body));
    if (!thread)
        return;
    struct mapping mapping = {.start = next_word(&body), .is_executable = true};
    mapping.end = mapping.start + next_word(&body);
    mapping.offset = next_word(&body);
    unsigned major_number = (unsigned)cursor_unsigned(&body, sizeof(uint32_t));
    mapping.device = makedev(major_number, (unsigned)cursor_unsigned(&body, sizeof(uint32_t)));
    mapping.inode = next_word(&body);
    cursor_take(&body, 2 * sizeof(uint64_t)); /* the inode's generation, and mmap's flags */
    mapping.path = intern(cursor_string(&body));
    address_space_record(thread->space, &mapping);
    address_space_invalidate(thread->space, thread->tid);
}

static uint64_t word_at(struct cursor body, size_t offset)
{
    body = cursor_from(body, offset);
    return next_word(&body);
}

static uint64_t time_at_end(const struct perf_ring *ring)
{
    return word_at(ring->body, excess(ring->body.left, TIME_FROM_END));
}

/* A watch that follows mappings is told of births and deaths too, which would double them. */
static bool is_of_a_watch(const struct collector *collector, const struct perf_ring *ring)
{
    return map_get(&collector->by_id,
                   word_at(ring->body, excess(ring->body.left, sizeof(uint64_t))));
}

void collector_take(struct collector *collector, const struct perf_ring *ring)
{
    switch (ring->header.type) {
    case PERF_RECORD_SAMPLE:
        take_sample(collector, ring);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        if (!is_of_a_watch(collector, ring))
            take_birth_or_death(collector, ring, time_at_end(ring));
        break;
    case PERF_RECORD_COMM:
        take_name(collector, ring, time_at_end(ring));
        break;
    case PERF_RECORD_MMAP2:
        take_mapping(collector, ring->body);
        break;
    case PERF_RECORD_LOST:
        collector->lost += word_at(ring->body, sizeof(uint64_t));
        break;
    default:
        break;
    }
}
