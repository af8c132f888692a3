#include "sources/perf/thread_samples.h"

#include "arch/unwind.h"
#include "base/alloc.h"
#include "base/background.h"
#include "sources/perf/perf_events.h"
#include "sources/perf/perf_ring.h"

#include <unistd.h>

enum {
    STACK_COPY_SIZE = 6 << 10,
    /* Room for 80 samples, and no more than an ordinary user may lock. */
    RING_SIZE = 512 << 10,
};

struct thread_samples {
    struct perf_ring ring;
    bool holds_sample; /* the ring's oldest record has been handed out */
    struct thread_pause pause;
    uint64_t cpu_time; /* at the latest sample */
};

static enum {
    NOT_ASKED,
    ASKING,
    REFUSED,
    USER_CODE_ONLY,
    KERNEL_TOO,
} permission;

static void *ask_kernel(void *unused UNUSED)
{
    struct perf_event_attr attributes = perf_software_event(PERF_COUNT_SW_CPU_CLOCK);
    attributes.disabled = true;
    /* It stays open, or the kernel would undo its preparations a second later. */
    bool is_allowed = perf_open(&attributes, 0, -1) >= 0;
    attributes.exclude_kernel = false;
    __atomic_store_n(&permission,
                     !is_allowed                  ? REFUSED
                     : perf_can_open(&attributes) ? KERNEL_TOO
                                                  : USER_CODE_ONLY,
                     __ATOMIC_RELAXED);
    return NULL;
}

bool thread_samples_prepare(void)
{
    if (__atomic_load_n(&permission, __ATOMIC_RELAXED) == NOT_ASKED) {
        permission = ASKING;
        pthread_t thread;
        if (background_start(&thread, ask_kernel, NULL))
            pthread_detach(thread);
    }
    return __atomic_load_n(&permission, __ATOMIC_RELAXED) > REFUSED;
}

struct thread_samples *thread_samples_create(pid_t tid, uint64_t period)
{
    struct perf_event_attr attributes = perf_software_event(PERF_COUNT_SW_CPU_CLOCK);
    attributes.exclude_kernel = permission != KERNEL_TOO;
    attributes.sample_period = period;
    attributes.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN |
                             PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.exclude_callchain_kernel = attributes.exclude_callchain_user = true;
    attributes.sample_regs_user = abis[0]->unwind->perf_mask;
    attributes.sample_stack_user = STACK_COPY_SIZE;
    attributes.context_switch = attributes.sample_id_all = true;
    int fd = perf_open(&attributes, tid, -1);
    if (fd < 0)
        return NULL;
    struct perf_ring ring = {.fd = -1, .control = perf_ring_map(fd, RING_SIZE)};
    close(fd); /* the mapping keeps the event */
    return ring.control ? xmemdup(&(struct thread_samples){ring}, sizeof(struct thread_samples))
                        : NULL;
}

void thread_samples_destroy(struct thread_samples *samples)
{
    if (samples)
        perf_ring_deinit(&samples->ring);
    free(samples);
}

static void take_sample(struct thread_samples *samples, struct cursor body,
                        struct thread_sample *sample)
{
    uint64_t cpu_time = cursor_unsigned(&body, sizeof(uint64_t));
    sample->cpu_time = excess(cpu_time, samples->cpu_time);
    sample->in_kernel = perf_ring_is_of_kernel(&samples->ring);
    struct perf_record record = {0};
    perf_record_parse_stacks(&record, body, NULL);
    if (!perf_record_registers(&record, abis[0], &sample->registers))
        sample->registers.pc = 0;
    target_addr sp = sample->registers.value[abis[0]->unwind->stack_pointer];
    sample->stack = stack_copy_of(sp, record.stack);
    samples->cpu_time = cpu_time;
    if (!samples->pause.end) /* the record was lost */
        samples->pause = (struct thread_pause){0};
    samples->holds_sample = true;
}

static void note_switch(struct thread_samples *samples, uint64_t time)
{
    uint16_t flags = samples->ring.header.misc;
    if (flags & PERF_RECORD_MISC_SWITCH_OUT)
        samples->pause = (struct thread_pause){
            .start = time, .is_sleep = !(flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)};
    else if (samples->pause.start)
        samples->pause.end = time;
}

bool thread_samples_next(struct thread_samples *samples, uint64_t until,
                         struct thread_sample *sample)
{
    struct perf_ring *ring = &samples->ring;
    if (samples->holds_sample)
        perf_ring_pop(ring);
    samples->holds_sample = false;
    for (; perf_ring_peek(ring); perf_ring_pop(ring)) {
        if (ring->header.type != PERF_RECORD_SAMPLE && ring->header.type != PERF_RECORD_SWITCH)
            continue;
        struct cursor body = ring->body;
        uint64_t time = cursor_unsigned(&body, sizeof time);
        if (time > until)
            return false;
        if (ring->header.type == PERF_RECORD_SAMPLE) {
            *sample = (struct thread_sample){.time = time};
            take_sample(samples, body, sample);
            return true;
        }
        note_switch(samples, time);
    }
    return false;
}

struct thread_pause thread_samples_pause(const struct thread_samples *samples)
{
    return samples->pause;
}
