#include "sources/perf/fault_log.h"

#include "base/clock.h"
#include "base/map.h"
#include "sources/perf/perf_ring.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    RING_SIZE = 128 << 10,
    STACK_COPY_SIZE = 12 << 10,
    /* Faults a second, in all, that cost about 1% of a processor. */
    BEARABLE_RATE = 50000,
    BEARABLE_RATE_WITH_STACKS = 20000,
    DESCRIPTORS_PART = 8, /* the other events need descriptors too */
};

#define PAUSE NS_PER_SECOND

/* A fault that is resolved is followed by a minor or a major one. They are enabled in this order.
 */
static const enum perf_sw_ids events[] = {PERF_COUNT_SW_PAGE_FAULTS_MIN,
                                          PERF_COUNT_SW_PAGE_FAULTS_MAJ, PERF_COUNT_SW_PAGE_FAULTS};

struct fault_log {
    struct perf_scope *scope;
    bool keeps_stacks;
    VEC(struct perf_ring) rings;
    struct perf_spread spreads[COUNT_OF(events)];
    uint64_t whole_since; /* TIME_NEVER during a pause */
    uint64_t checked_at, written;
    uint8_t *copy; /* of every ring */
};

static struct perf_event_attr attributes_of(const struct fault_log *log, enum perf_sw_ids id)
{
    struct perf_event_attr attributes = perf_software_event(id);
    attributes.disabled = attributes.write_backward = true;
    attributes.sample_period = 1;
    attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    if (id != PERF_COUNT_SW_PAGE_FAULTS)
        return attributes;
    /* An empty chain, if nothing more, tells its records from those of the other two. */
    attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
    attributes.exclude_callchain_kernel = attributes.exclude_callchain_user = true;
    if (log->keeps_stacks)
        perf_ask_for_user_stack(&attributes, STACK_COPY_SIZE);
    return attributes;
}

static bool has_descriptors_for(const struct perf_scope *scope, size_t processors)
{
    pid_list tids = {0};
    vec_for_each (pid, &scope->pids)
        procfs_threads(*pid, &tids);
    struct rlimit limit;
    bool has = getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
               tids.count * processors <= limit.rlim_cur / DESCRIPTORS_PART;
    vec_deinit(&tids);
    return has;
}

static bool open_all(struct fault_log *log)
{
    struct error error;
    int processors = (int)sysconf(_SC_NPROCESSORS_CONF);
    if (!has_descriptors_for(log->scope, (size_t)processors))
        return false;
    for (int processor = 0; processor < processors; processor++) {
        struct perf_ring ring;
        if (perf_ring_init_overwritten(&ring, processor, RING_SIZE, &error))
            vec_push(&log->rings, ring);
        else if (error.code != ENODEV)
            return false;
    }
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        struct perf_event_attr attributes = attributes_of(log, events[i]);
        if (!perf_spread_open(&log->spreads[i], log->scope, &attributes, EACH_PROCESSOR,
                              "page faults", &error))
            return false;
        vec_for_each (descriptor, &log->spreads[i].descriptors)
            vec_for_each (ring, &log->rings)
                if (ring->processor == descriptor->processor &&
                    ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
                    return false;
    }
    return true;
}

static void resume(struct fault_log *log)
{
    log->whole_since = log->checked_at = clock_now();
    for (size_t i = 0; i < COUNT_OF(events); i++)
        perf_spread_enable(&log->spreads[i], log->scope);
}

struct fault_log *fault_log_create(struct perf_scope *scope, bool keeps_stacks)
{
    struct fault_log *log = NEW(struct fault_log);
    *log = (struct fault_log){scope, keeps_stacks};
    if (!open_all(log)) {
        fault_log_destroy(log);
        return NULL;
    }
    resume(log);
    return log;
}

void fault_log_destroy(struct fault_log *log)
{
    if (!log)
        return;
    for (size_t i = 0; i < COUNT_OF(events); i++)
        perf_spread_close(&log->spreads[i]);
    vec_for_each (ring, &log->rings)
        perf_ring_deinit(ring);
    vec_deinit(&log->rings);
    free(log->copy);
    free(log);
}

void fault_log_limit_cost(struct fault_log *log, uint64_t now)
{
    enum {
        BYTES_PER_FAULT = 72 /* its two records, but for a stack */
    };
    if (log->whole_since == TIME_NEVER) {
        if (now >= log->checked_at + PAUSE)
            resume(log);
        return;
    }
    uint64_t written = 0;
    vec_for_each (ring, &log->rings)
        written += perf_ring_written(ring);
    uint64_t faults =
        (written - log->written) / (BYTES_PER_FAULT + (log->keeps_stacks ? STACK_COPY_SIZE : 0));
    uint64_t bearable = log->keeps_stacks ? BEARABLE_RATE_WITH_STACKS : BEARABLE_RATE;
    if (faults > bearable * excess(now, log->checked_at) / NS_PER_SECOND) {
        for (size_t i = 0; i < COUNT_OF(events); i++)
            perf_spread_disable(&log->spreads[i]);
        log->whole_since = TIME_NEVER;
    }
    log->written = written;
    log->checked_at = now;
}

struct entry {
    pid_t tid;
    uint64_t time;
    target_addr address;
    struct cursor stacks; /* empty for the record of a fault's resolution */
};

typedef VEC(struct entry) entry_list;

static void add_entries(entry_list *entries, struct cursor records, pid_t pid)
{
    for (struct perf_event_header header; records.left >= sizeof header;) {
        memcpy(&header, records.at, sizeof header);
        if (header.size < sizeof header || header.size > records.left)
            return;
        struct cursor body = cursor_from(cursor_take(&records, header.size), sizeof header);
        if (header.type != PERF_RECORD_SAMPLE || cursor_signed(&body, sizeof pid) != pid)
            continue;
        struct entry entry = {.tid = (pid_t)cursor_signed(&body, sizeof pid)};
        entry.time = cursor_unsigned(&body, sizeof(uint64_t));
        entry.address = cursor_unsigned(&body, sizeof(uint64_t));
        entry.stacks = body;
        vec_push(entries, entry);
    }
}

static int newest_first(const void *left, const void *right)
{
    return compare_u64(((const struct entry *)right)->time, ((const struct entry *)left)->time);
}

/* A thread's faults do not nest, so one has failed unless its next record is a resolution. */
static const struct entry *latest_failure(const entry_list *entries, pid_t tid)
{
    CLEANUP(map_deinit) struct map next_of_thread = {0};
    vec_for_each (entry, entries) {
        const struct entry *next = map_get(&next_of_thread, (uint64_t)entry->tid);
        if (entry->stacks.left && (!next || next->stacks.left) && (!tid || entry->tid == tid))
            return entry;
        map_put(&next_of_thread, (uint64_t)entry->tid, (void *)entry);
    }
    return NULL;
}

bool fault_log_find(struct fault_log *log, pid_t pid, pid_t tid, struct failed_fault *fault)
{
    entry_list entries = {0};
    log->copy = xreallocarray(log->copy, log->rings.count, RING_SIZE);
    for (size_t i = 0; i < log->rings.count; i++)
        add_entries(&entries,
                    perf_ring_copy_latest(&log->rings.items[i], log->copy + i * RING_SIZE), pid);
    vec_sort(&entries, newest_first);
    const struct entry *entry = latest_failure(&entries, tid);
    bool is_found = entry && entry->time >= log->whole_since;
    if (is_found) {
        *fault = (struct failed_fault){entry->address, {RECORD_SAMPLE, entry->tid, entry->time}};
        if (log->keeps_stacks)
            perf_record_parse_stacks(&fault->record, entry->stacks, NULL);
    }
    vec_deinit(&entries);
    return is_found;
}
