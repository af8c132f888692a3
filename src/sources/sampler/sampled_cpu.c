/* Time on a processor: from perf's records, or from snapshots where there are none. */
#include "arch/cpu.h"
#include "arch/unwind.h"
#include "base/clock.h"
#include "base/intern.h"
#include "host/kernel_symbols.h"
#include "model/hit.h"
#include "sources/perf/collector.h"
#include "sources/sampler/sampler_parts.h"
#include "symbols/runtimes/runtimes.h"

#include <linux/perf_event.h>

enum {
    QUICKENING = 16,
    QUICKEST_RATE = 4000,
    MISSED_PART = 10,  /* of all CPU time, that is worth a quick clock */
    CLOCK_SLACK = 100, /* the clock was given a rate, so its period is not quite the same */
};

#define SUITING_PERIOD (100 * NS_PER_MS)
#define LONGEST_TIMER_CHANGE (3 * NS_PER_US)

static void send_running(const struct sampler *sampler, struct sampled_thread *sampled,
                         struct sample sample, const struct sampled_stack *stack)
{
    sampled->cpu_sent += sample.duration;
    sampler_send(sampler, sampled, sample, stack);
}

static size_t name_kernel_frames(struct cursor chain, const char **names, size_t capacity)
{
    size_t count = 0;
    while (chain.left && count < capacity) {
        target_addr address = cursor_unsigned(&chain, sizeof address);
        /* All but the first are return addresses, which may lie just past their function. */
        if (address < PERF_CONTEXT_MAX && (names[count] = kernel_function_at(address - !!count)))
            count++;
    }
    return count;
}

static void owe(struct sampler *sampler, struct sampled_thread *sampled,
                const struct sample *sample, target_addr pc)
{
    struct owed_samples *owed = &sampled->owed;
    sampler->wants_snapshots = owed->wants_snapshot = true;
    if (sample->activity == ACTIVITY_USER) {
        owed->user_time += sample->duration;
        return;
    }
    owed->kernel_time += sample->duration;
    owed->pc = pc;
    owed->kernel_frames.count = 0;
    for (size_t i = 0; i < sample->kernel_frame_count; i++)
        vec_push(&owed->kernel_frames, sample->kernel_frames[i]);
}

static bool is_tracers(const struct thread *thread, target_addr pc)
{
    size_t count;
    const struct address_range *ranges = address_space_tracer_memory(thread->space, &count);
    for (size_t i = 0; i < count; i++)
        if (range_holds(ranges[i], pc))
            return true;
    return false;
}

static bool serves_stop(const struct sample *sample)
{
    for (size_t i = 0; i < sample->kernel_frame_count; i++)
        if (strncmp(sample->kernel_frames[i], "ptrace_", strlen("ptrace_")) == 0 ||
            strstr(sample->kernel_frames[i], "exc_int3"))
            return true;
    return false;
}

/*
 * A probe's time is no part of the program's, but a syscall that a probe makes for it is. Returns
 * whether the registers lead to a stack.
 */
static bool see_past_probe(const struct sampler *sampler, const struct sampled_thread *sampled,
                           struct sample *sample, struct frame_registers *registers)
{
    bool is_in_probe = is_tracers(sampled->thread, registers->pc);
    if (serves_stop(sample) || (is_in_probe && sample->activity == ACTIVITY_USER)) {
        *sample = (struct sample){ACTIVITY_PROBES, sample->duration};
        return false;
    }
    if (!is_in_probe)
        return true;
    registers->pc = sampler->config.original_pc(sampled->thread, registers->pc);
    return !is_tracers(sampled->thread, registers->pc);
}

static void take_sample(struct sampler *sampler, struct sampled_thread *sampled,
                        const struct perf_record *record)
{
    const struct abi *abi = sampled->thread->abi;
    const char *names[PERF_MAX_STACK_DEPTH];
    struct sample sample = {
        .activity = record->in_kernel ? ACTIVITY_KERNEL : ACTIVITY_USER,
        .duration = sampled->clock ? perf_clock_take_sample(sampled->clock, record)
                                   : sampler->config.period,
        .kernel_frames = names,
        .kernel_frame_count = name_kernel_frames(record->kernel_chain, names, COUNT_OF(names)),
    };
    if (!sample.duration)
        return;
    struct frame_registers registers;
    bool may_stop = sampled->tid && !sampler->config.is_machine;
    bool has_stack = record->time > sampled->exec_time && record->stack.left &&
                     perf_record_registers(record, abi, &registers) &&
                     (!may_stop || see_past_probe(sampler, sampled, &sample, &registers));
    may_stop &= has_stack && record->time >= sampled->unstoppable_until;
    struct address_space *space = sampled->thread->space;
    bool takes_stop = may_stop && (sampled->has_short_copies || runtimes_stop_every_thread(space));
    if (has_stack && !takes_stop) {
        struct stack_copy copy =
            stack_copy_of(registers.value[abi->unwind->stack_pointer], record->stack);
        copy.chain = record->user_chain;
        sampler_unwind(sampler, sampled, &registers, &copy.memory, &sampled->stack);
        sampled->stack.seen_at = record->time;
        /* It then has stops for all its samples, or those that copies show would weigh too much. */
        takes_stop = may_stop && sampled->stack.is_truncated && runtimes_stop_samples(space);
        sampled->has_short_copies |= takes_stop;
    }
    if (takes_stop)
        owe(sampler, sampled, &sample, registers.pc);
    else
        send_running(sampler, sampled, sample, has_stack ? &sampled->stack : NULL);
}

/* A processor's clock catches threads that the sampler does not follow, such as the kernel's. */
void cpu_take_hit(struct sampler *sampler, const struct event *event)
{
    struct sampled_thread *followed = map_get(&sampler->threads, (uint64_t)event->thread->tid);
    if (followed && !sampler->config.is_machine) {
        followed->clocked += event->hit->amount;
        if (followed->clocked < sampler->config.period - sampler->config.period / CLOCK_SLACK)
            return;
        followed->clocked = excess(followed->clocked, sampler->config.period);
        take_sample(sampler, followed, event->hit->stacks);
        return;
    }
    struct thread thread = *event->thread;
    thread.abi = event->hit->abi ? event->hit->abi : thread.abi;
    struct sampled_thread sampled = {
        .thread = &thread, .comm = thread.comm, .stack = sampler->hit_stack};
    take_sample(sampler, &sampled, event->hit->stacks);
    sampler->hit_stack = sampled.stack;
}

static void take_switch_in(const struct sampler *sampler, struct sampled_thread *sampled,
                           uint64_t time)
{
    struct event event = {
        .type = EVENT_PAUSE,
        .time = time,
        .thread = sampled->thread,
        .pause = {excess(time, sampled->paused_at), sampled->was_preempted},
    };
    if (sampled->paused_at)
        sink_send(sampler->config.sink, &event);
    sampled->paused_at = 0;
}

void cpu_take_record(void *context, const struct perf_record *record)
{
    struct sampler *sampler = context;
    struct sampled_thread *sampled = map_get(&sampler->threads, (uint64_t)record->tid);
    if (!sampled)
        return;
    switch (record->type) {
    case RECORD_SAMPLE:
        take_sample(sampler, sampled, record);
        break;
    case RECORD_MAPPING:
        address_space_expire(sampled->thread->space);
        break;
    case RECORD_NAME:
        sampled->comm = intern(record->name);
        break;
    case RECORD_SWITCH_IN:
        take_switch_in(sampler, sampled, record->time);
        break;
    case RECORD_BLOCK:
    case RECORD_PREEMPTION:
        sampled->paused_at = record->time;
        sampled->was_preempted = record->type == RECORD_PREEMPTION;
        break;
    }
}

/* A thread that is asked to stop in the kernel does so on its way out. */
static bool is_leaving_syscall(const struct event *snapshot)
{
    const struct abi_cpu *cpu = snapshot->thread->abi->cpu;
    uint8_t before[INSTRUCTION_MAX_SIZE];
    return memory_read(snapshot->memory, snapshot->registers->pc - cpu->syscall_size, before,
                       cpu->syscall_size) &&
           memcmp(before, cpu->syscall, cpu->syscall_size) == 0;
}

static struct sample take_owed_kernel_time(struct owed_samples *owed)
{
    struct sample sample = {ACTIVITY_KERNEL, owed->kernel_time,
                            .kernel_frames = owed->kernel_frames.items,
                            .kernel_frame_count = owed->kernel_frames.count};
    owed->kernel_time = 0;
    return sample;
}

/* A view of the stack, from the innermost frame of a language. */
static struct sampled_stack without_native_top(struct sampled_stack stack)
{
    for (size_t at = 0; at < stack.frames.count; at++) {
        if (location_is_source_only(stack.frames.items[at])) {
            stack.frames.items += at;
            stack.frames.count -= at;
            break;
        }
    }
    return stack;
}

/*
 * The stop comes a little after the sample. If the thread has entered or left the kernel meanwhile,
 * its native calls are surely others than were sampled; and if it has blocked, it is not where it
 * ran, so that time waits for the next stop.
 */
void cpu_take_owed_stack(struct sampler *sampler, struct sampled_thread *sampled,
                         const struct event *snapshot)
{
    struct owed_samples *owed = &sampled->owed;
    owed->wants_snapshot = false;
    if (!snapshot->registers || snapshot->snapshot.unstoppable)
        return;
    sampler_unwind(sampler, sampled, snapshot->registers, snapshot->memory, &sampled->stack);
    struct sampled_stack outer = without_native_top(sampled->stack);
    /* A call that will be restarted has its pc moved back. */
    bool is_same_place =
        owed->pc - snapshot->registers->pc <= sampled->thread->abi->cpu->syscall_size;
    send_running(sampler, sampled, take_owed_kernel_time(owed),
                 is_same_place ? &sampled->stack : &outer);
    if (snapshot->snapshot.in_syscall)
        return;
    send_running(sampler, sampled, (struct sample){ACTIVITY_USER, owed->user_time},
                 is_leaving_syscall(snapshot) ? &outer : &sampled->stack);
    owed->user_time = 0;
}

/* Takes the part of the CPU time not yet sent that the scheduler counted as the kernel's. */
static struct sample take_system_time(struct sampled_thread *sampled)
{
    uint64_t time =
        min_u64(excess(sampled->cpu_counted, sampled->cpu_sent), sampled->hidden_system_time);
    sampled->hidden_system_time -= time;
    return (struct sample){ACTIVITY_KERNEL, time};
}

static struct sample other_time(const struct sampled_thread *sampled, enum activity activity)
{
    uint64_t accounted = sampled->cpu_sent + sampled->hidden_system_time;
    return (struct sample){activity, excess(sampled->cpu_counted, accounted)};
}

/* A clock that may not see the kernel drops just the samples that fall there. */
static uint64_t dropped_time(const struct sampler *sampler, const struct sampled_thread *sampled)
{
    uint64_t owed = sampled->owed.user_time;
    return sampled->lost
               ? 0
               : excess(sampled->cpu_counted, sampled->cpu_sent + owed + sampler->config.period);
}

/* A profile stops no thread for this, but a cause is worth it. */
bool cpu_lacks_kernels_caller(const struct sampler *sampler, const struct sampled_thread *sampled)
{
    return sampler->config.causes && sampled->clock && !perf_events_see_kernel(sampler->perf) &&
           dropped_time(sampler, sampled) > 2 * sampler->config.period;
}

/* If stop after stop finds it in no syscall, the time is that of its page faults. */
static void take_kernels_caller(struct sampler *sampler, struct sampled_thread *sampled,
                                const struct event *snapshot)
{
    enum {
        PATIENCE = 8 /* periods */
    };
    struct sample sample = {ACTIVITY_KERNEL, dropped_time(sampler, sampled)};
    if (!is_leaving_syscall(snapshot) && sample.duration < PATIENCE * sampler->config.period)
        return;
    sampled->hidden_system_time = excess(sampled->hidden_system_time, sample.duration);
    sampler_unwind(sampler, sampled, snapshot->registers, snapshot->memory, &sampled->stack);
    send_running(sampler, sampled, sample, &sampled->stack);
}

/* Stops favour the ends of syscalls, so those get only the kernel's time. */
void cpu_take_snapshot(struct sampler *sampler, struct sampled_thread *sampled,
                       const struct event *snapshot)
{
    /* It blocked before it could be stopped, so this is not where it ran. */
    if (snapshot->snapshot.in_syscall)
        return;
    if (sampled->clock) {
        take_kernels_caller(sampler, sampled, snapshot);
        return;
    }
    struct sample sample = is_leaving_syscall(snapshot) ? take_system_time(sampled)
                                                        : other_time(sampled, ACTIVITY_USER);
    sampler_unwind(sampler, sampled, snapshot->registers, snapshot->memory, &sampled->stack);
    send_running(sampler, sampled, sample, &sampled->stack);
}

/*
 * perf's clock stands still for part of each context switch, and the scheduler's does not. The
 * timer that takes the samples stands still for a little longer, while it is cancelled and set
 * again. For a thread that runs in short bursts that is much of its time, and all of it is in the
 * kernel.
 */
static struct sample take_switching_time(const struct sampler *sampler,
                                         struct sampled_thread *sampled)
{
    struct sample sample = other_time(sampled, ACTIVITY_KERNEL);
    uint64_t untimed = sampled->lost ? 0 : sampled->turns * LONGEST_TIMER_CHANGE;
    uint64_t clocked =
        excess(perf_clock_read(sampled->clock).time, untimed) + sampled->switching_time;
    sample.duration = min_u64(sample.duration, excess(sampled->cpu_counted, clocked));
    if (sample.duration < sampler->config.period / 2)
        sample.duration = 0;
    sampled->switching_time += sample.duration;
    return sample;
}

/* Dropped samples tell more than the scheduler's ticks, which a busy machine can halve. */
static struct sample take_dropped_time(const struct sampler *sampler,
                                       const struct sampled_thread *sampled)
{
    struct sample sample = other_time(sampled, ACTIVITY_KERNEL);
    sample.duration =
        sampled->lost || sampler->lost ? 0 : excess(sample.duration, 2 * sampler->config.period);
    return sample;
}

void cpu_settle(const struct sampler *sampler, struct sampled_thread *sampled)
{
    struct owed_samples *owed = &sampled->owed;
    send_running(sampler, sampled, take_owed_kernel_time(owed), NULL);
    send_running(sampler, sampled, (struct sample){ACTIVITY_UNSAMPLED_CPU, owed->user_time}, NULL);
    owed->user_time = 0;
    if (sampled->clock && perf_events_see_kernel(sampler->perf))
        send_running(sampler, sampled, take_switching_time(sampler, sampled), NULL);
    send_running(sampler, sampled, take_system_time(sampled), NULL);
    if (sampled->clock && sampler->config.on_cpu && !perf_events_see_kernel(sampler->perf))
        send_running(sampler, sampled, take_dropped_time(sampler, sampled), NULL);
    struct sample rest = other_time(sampled, ACTIVITY_UNSAMPLED_CPU);
    /* What such a thread ran since its last sample, the early samples of others make up for. */
    if (sampled->head_start && !sampled->lost)
        rest.duration = excess(rest.duration, 2 * sampler->config.period);
    send_running(sampler, sampled, rest, NULL);
}

static bool has_inherited_clock(const struct sampler *sampler)
{
    return sampler->config.collector && sampler->config.on_cpu && !sampler->config.is_machine;
}

void cpu_note_end(struct sampler *sampler, const struct sampled_thread *sampled)
{
    if (!has_inherited_clock(sampler))
        return;
    sampler->ended_cpu += sampled->cpu_sent;
    sampler->has_short_threads |= sampled->cpu_sent < sampler->config.period;
}

static uint64_t all_cpu_time(const struct sampler *sampler)
{
    return collector_count(sampler->config.collector, &sampler->from_collector);
}

/* What the threads that are left have run is known to the scheduler, if not yet sent. */
static uint64_t missed_cpu_time(const struct sampler *sampler, uint64_t all)
{
    uint64_t known = sampler->ended_cpu;
    map_for_each (entry, &sampler->threads) {
        const struct sampled_thread *sampled = entry->value;
        known += max_u64(sampled->cpu_sent, sampled->cpu_counted);
    }
    return excess(all, known);
}

/*
 * An inherited clock starts a whole period anew, and never strikes for a short thread. Once such
 * threads matter it runs faster, and only every so many of its samples are taken.
 */
void cpu_suit_clock(struct sampler *sampler)
{
    if (!sampler->has_short_threads || sampler->has_quick_clock ||
        clock_now() < sampler->next_suiting)
        return;
    sampler->next_suiting = clock_now() + SUITING_PERIOD;
    uint64_t all = all_cpu_time(sampler), rate = NS_PER_SECOND / sampler->config.period;
    uint64_t missed = sampler->missed_cpu + missed_cpu_time(sampler, all);
    if (missed < max_u64(all / MISSED_PART, sampler->config.period) || rate >= QUICKEST_RATE)
        return;
    sampler->has_quick_clock = true;
    collector_change_rate(sampler->config.collector, &sampler->from_collector,
                          (unsigned)min_u64(rate * QUICKENING, QUICKEST_RATE));
}

void cpu_settle_ended(struct sampler *sampler, struct sampled_thread *heir)
{
    if (!sampler->has_short_threads)
        return;
    uint64_t missed = missed_cpu_time(sampler, all_cpu_time(sampler));
    sampler->ended_cpu += missed;
    sampler->missed_cpu += missed;
    sampler_send(sampler, heir, (struct sample){ACTIVITY_UNSAMPLED_CPU, missed}, NULL);
}
