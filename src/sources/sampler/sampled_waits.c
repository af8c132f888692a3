/*
 * Time off the processor. Between two looks, a thread was blocked for as long as it neither ran nor
 * queued. That time goes to the waits that it was seen in, so the total is exact and only its split
 * is sampled.
 */
#include "arch/unwind.h"
#include "base/clock.h"
#include "host/procfs.h"
#include "sources/sampler/sampler_parts.h"
#include "sources/sampler/wait_frames.h"
#include "symbols/locate.h"
#include "symbols/mappings.h"

enum {
    STACK_COPY_SIZE = 128 << 10,
    MOST_KNOWN_REGISTERS = 32,
};

#define LONGEST_GAP (250 * NS_PER_MS)
#define LONG_WAIT (20 * NS_PER_MS)

/* While the counters lagged, the wait may have been given time that the thread spent queued. */
static void send_wait(const struct sampler *sampler, struct sampled_thread *sampled, bool goes_on)
{
    struct sampled_wait *wait = &sampled->wait;
    uint64_t refund = sampled->blocked < 0 ? min_u64((uint64_t)-sampled->blocked, wait->time) : 0;
    sampled->blocked += (int64_t)refund;
    struct sample sample = {
        wait->reason.activity, wait->time - refund,       .syscall = wait->reason.syscall,
        .lock = wait->lock,    .peer = wait->reason.peer, .awaits_work = wait->reason.awaits_work,
        .goes_on = goes_on};
    if (locks_guard_queue(sampler, sampled)) {
        sample.activity = ACTIVITY_THREAD;
        sample.lock = (struct awaited_lock){0};
    }
    sampler_send(sampler, sampled, sample, &wait->stack);
    wait->time = 0;
}

/*
 * Takes up to `most` of the blocked time. A hypervisor's stolen time looks the same in the
 * counters, so no more is given than the thread could have been blocked.
 */
static uint64_t take_blocked(struct sampled_thread *sampled, uint64_t most)
{
    uint64_t amount = sampled->blocked > 0 ? (uint64_t)sampled->blocked : 0;
    amount = min_u64(min_u64(amount, sampled->blocked_bound), most);
    sampled->blocked -= (int64_t)amount;
    sampled->blocked_bound -= amount;
    return amount;
}

/* For when the counters are exact, and whatever is left over was never a wait. */
static uint64_t take_all_blocked(struct sampled_thread *sampled)
{
    uint64_t amount = take_blocked(sampled, UINT64_MAX);
    sampled->blocked = sampled->blocked < 0 ? sampled->blocked : 0;
    sampled->blocked_bound = 0;
    return amount;
}

static void count(struct sampled_thread *sampled, const struct schedule *schedule, uint64_t now,
                  bool may_have_blocked)
{
    uint64_t elapsed = excess(now, sampled->looked_at);
    uint64_t on_cpu = excess(schedule->on_cpu, sampled->schedule.on_cpu);
    uint64_t queued = excess(schedule->queued, sampled->schedule.queued);
    sampled->cpu_counted += on_cpu;
    sampled->turns += excess(schedule->turns, sampled->schedule.turns);
    sampled->blocked += (int64_t)(elapsed - on_cpu - queued);
    sampled->blocked_bound += may_have_blocked ? elapsed : 0;
    sampled->schedule = *schedule;
    sampled->looked_at = now;
}

static uint64_t hash_of(const struct sampled_stack *stack)
{
    return hash_bytes(stack->frames.items, stack->frames.count * VEC_ITEM_SIZE(&stack->frames));
}

/*
 * /proc gives only the pc and the stack pointer, which is enough unless a frame's size
 * varies. One stop finds the frame pointer, which holds whenever the thread is back at the same
 * place. A link register that it finds may not, so that must lead to the same stack again.
 */
static void unwind_wait(struct sampler *sampler, struct sampled_thread *sampled,
                        const struct memory *memory)
{
    struct sampled_wait *wait = &sampled->wait;
    const struct abi_unwind *abi = sampled->thread->abi->unwind;
    unsigned stack_pointer = abi->stack_pointer;
    struct frame_registers registers = {.pc = wait->call.pc, .known = 1U << stack_pointer};
    registers.value[stack_pointer] = wait->call.sp;
    sampler_unwind(sampler, sampled, &registers, memory, &wait->stack);
    if (!wait->stack.is_truncated)
        return;
    wait->place = hash_of(&wait->stack) ^ wait->call.sp;
    bool lacks_link = wait->stack.frames.count == 1 && abi->has_link_register;
    vec_for_each (known, &sampled->known_registers) {
        if (known->place != wait->place)
            continue;
        sampler_unwind(sampler, sampled, &known->registers, memory, &wait->stack);
        if (!lacks_link || hash_of(&wait->stack) == known->stack)
            return;
        sampler_unwind(sampler, sampled, &registers, memory, &wait->stack);
    }
    sampled->wants_snapshot = wait->reason.survives_stop;
}

void waits_take_snapshot(struct sampler *sampler, struct sampled_thread *sampled,
                         const struct event *snapshot)
{
    struct sampled_wait *wait = &sampled->wait;
    struct known_registers known = {wait->place, *snapshot->registers};
    if (!snapshot->snapshot.in_syscall ||
        known.registers.value[sampled->thread->abi->unwind->stack_pointer] != wait->call.sp)
        return;
    known.registers.pc = wait->call.pc;
    sampler_unwind(sampler, sampled, &known.registers, snapshot->memory, &wait->stack);
    known.stack = hash_of(&wait->stack);
    size_t slot = sampled->stops++ % MOST_KNOWN_REGISTERS;
    *vec_slot(&sampled->known_registers, slot) = known;
    wait->was_stopped = true;
}

/* What one look found. */
struct look {
    uint64_t time;
    struct schedule schedule;
    struct thread_status status;
    bool is_blocked;
    struct blocked_call call;
    struct stack_copy stack;
};

/* The copy is good if the thread did not get a turn while it was made. */
static bool copy_blocked_stack(struct sampler *sampler, const struct sampled_thread *sampled,
                               struct look *look)
{
    if (!blocked_call_read(sampled->tid, &look->call) || !look->call.sp)
        return false;
    if (sampler->config.original_pc)
        look->call.pc = sampler->config.original_pc(sampled->thread, look->call.pc);
    if (!sampler->stack_copy)
        sampler->stack_copy = xcalloc(STACK_COPY_SIZE, 1);
    struct process_memory process = process_memory_of(sampled->tid);
    size_t size =
        process.memory.read(&process.memory, look->call.sp, sampler->stack_copy, STACK_COPY_SIZE);
    look->stack = stack_copy_of(look->call.sp, (struct cursor){sampler->stack_copy, size});
    sampler_copy_heap(sampler, sampled->thread, &look->stack);
    uint64_t turns = look->schedule.turns;
    look->time = clock_now();
    return schedule_read(sampled->schedule_fd, &look->schedule) && look->schedule.turns == turns;
}

/* Only the VM knows whether one of its threads has parked for a monitor. */
static bool runs_java(const struct sampled_stack *stack)
{
    vec_for_each (frame, &stack->frames)
        if ((*frame)->language == LANGUAGE_JAVA)
            return true;
    return false;
}

static void open_wait(struct sampler *sampler, struct sampled_thread *sampled,
                      const struct look *look)
{
    struct sampled_wait *wait = &sampled->wait;
    send_wait(sampler, sampled, false);
    wait->is_open = true;
    wait->lock = (struct awaited_lock){0};
    wait->call = look->call;
    wait->reason = wait_reason_of(sampled->thread, &look->call, look->status.state, &sampled->epoll,
                                  sampler->config.causes ? &sampler->sockets : NULL);
    wait->time = take_all_blocked(sampled);
    unwind_wait(sampler, sampled, &look->stack.memory);
    wait->stack.seen_at = look->time;
    enum activity *activity = &wait->reason.activity, guess = *activity;
    if (wait->reason.syscall)
        *activity =
            wait->stack.waits_for_lock
                ? ACTIVITY_LOCK
                : activity_by_frames(wait->stack.frames.items, wait->stack.frames.count, *activity);
    if (sampler->config.causes && !wait->reason.peer)
        wait->reason.awaits_work |=
            frames_await_work(wait->stack.frames.items, wait->stack.frames.count, *activity);
    wait->reason.awaits_work &= *activity == guess;
    if (*activity == ACTIVITY_LOCK || (*activity == ACTIVITY_THREAD && runs_java(&wait->stack)))
        locks_look(sampler, sampled);
    else if (*activity == ACTIVITY_THREAD && sampler->config.causes)
        wait->lock.name = frames_await_promise(wait->stack.frames.items, wait->stack.frames.count);
    /* That is all that --locks needs, and a stop would blur the times of the calls that it traces.
     */
    if (sampler->config.causes && sampler->config.only_counts_cpu)
        sampled->wants_snapshot &= *activity == ACTIVITY_LOCK && !wait->lock.holder;
}

/*
 * It goes to the wait that the thread woke from; or else to where it last ran, if that is recent or
 * it has not blocked since. Before its first sample, the time is held.
 */
static void send_queued(const struct sampler *sampler, struct sampled_thread *sampled,
                        const struct look *look, bool has_blocked)
{
    sampled->queued += excess(look->schedule.queued, sampled->schedule.queued);
    bool is_recent = look->time - sampled->looked_at < LONGEST_GAP + 2 * sampler->config.period;
    const struct sampled_stack *stack = sampled->wait.is_open       ? &sampled->wait.stack
                                        : is_recent || !has_blocked ? &sampled->stack
                                                                    : NULL;
    if (stack && !stack->frames.count && !has_blocked)
        return;
    sampler_send(sampler, sampled, (struct sample){ACTIVITY_RUN_QUEUE, sampled->queued}, stack);
    sampled->queued = 0;
}

/*
 * A busy machine can keep xtrace from looking. Among many short waits, those that it sees are still
 * a fair sample. Among a few long ones, there is no telling which had the time.
 */
static bool may_have_missed_a_wait(const struct sampler *sampler,
                                   const struct sampled_thread *sampled, uint64_t now,
                                   uint64_t new_waits)
{
    uint64_t delay = excess(now, sampled->looked_at + 2 * sampler->look_gap);
    return delay > LONG_WAIT * max_u64(new_waits, 1);
}

static void follow_waits(struct sampler *sampler, struct sampled_thread *sampled,
                         const struct look *look)
{
    struct sampled_wait *wait = &sampled->wait;
    uint64_t new_waits = look->status.times_blocked - sampled->status.times_blocked;
    bool is_late = may_have_missed_a_wait(sampler, sampled, look->time, new_waits);
    send_queued(sampler, sampled, look, new_waits);
    count(sampled, &look->schedule, look->time,
          wait->is_open || new_waits || look->is_blocked || !strchr("RZX", look->status.state));
    /* The stop is one wait, and the return to the call another. */
    bool goes_on =
        wait->was_stopped && look->is_blocked && new_waits <= 2 && look->call.sp == wait->call.sp;
    wait->was_stopped = false;
    if (goes_on) {
        wait->time += take_all_blocked(sampled);
        return;
    }
    /* With one wait at most in the whole gap, there is no doubt. */
    if (is_late && (new_waits > look->is_blocked || (new_waits && wait->is_open)))
        sampler_send(sampler, sampled, (struct sample){ACTIVITY_UNSEEN, take_all_blocked(sampled)},
                     NULL);
    if (wait->is_open) {
        uint64_t blocked = sampled->blocked > 0 ? (uint64_t)sampled->blocked : 0;
        wait->time += take_blocked(sampled, look->is_blocked ? blocked / 2 : blocked);
        wait->is_open = false;
    }
    if (look->is_blocked)
        open_wait(sampler, sampled, look);
}

static void note_system_time(struct sampled_thread *sampled)
{
    uint64_t gained = excess(thread_system_time(sampled->tid), sampled->system_time);
    sampled->system_time += gained;
    sampled->hidden_system_time += gained;
}

/* With a clock, perf tells of each new name. */
static void note_name(struct sampled_thread *sampled)
{
    if (!sampled->clock)
        sampled->comm = procfs_comm(sampled->tid);
}

void waits_look(struct sampler *sampler, struct sampled_thread *sampled)
{
    struct look look = {.time = clock_now()};
    if (!schedule_read(sampled->schedule_fd, &look.schedule))
        return;
    bool has_run = memcmp(&look.schedule, &sampled->schedule, sizeof look.schedule) != 0;
    if (!has_run && (sampled->wait.is_open || !sampler->config.off_cpu)) {
        count(sampled, &look.schedule, look.time, true);
        if (sampled->wait.is_open)
            sampled->wait.time += take_all_blocked(sampled);
        /* Its creator may name it after it has blocked, so look again, ever more seldom. */
        if (__builtin_popcount(++sampled->idle_looks) == 1)
            note_name(sampled);
        return;
    }
    sampled->idle_looks = 0;
    sampled->wants_snapshot = false;
    look.is_blocked = sampler->config.off_cpu && copy_blocked_stack(sampler, sampled, &look);
    if (!thread_status_read(sampled->tid, &look.status))
        return;
    note_name(sampled);
    if (sampler->config.on_cpu && !sampler->collects_kernel &&
        !(sampled->clock && perf_events_see_kernel(sampler->perf)))
        note_system_time(sampled);
    follow_waits(sampler, sampled, &look);
    sampled->status = look.status;
    bool is_sampled_by_stops = sampler->config.on_cpu && !sampler->config.only_counts_cpu &&
                               !sampled->clock && !sampler->config.collector;
    sampled->wants_snapshot |= has_run && !look.is_blocked && look.status.state == 'R' &&
                               (is_sampled_by_stops || cpu_lacks_kernels_caller(sampler, sampled));
}

void waits_end(const struct sampler *sampler, struct sampled_thread *sampled, uint64_t end,
               bool is_killed)
{
    /* One that a signal killed may well have been in its wait to the last. */
    if (!is_killed && may_have_missed_a_wait(sampler, sampled, end, 1))
        sampled->wait.is_open = false;
    struct schedule schedule = sampled->schedule;
    if (sampled->clock)
        schedule.on_cpu += excess(perf_clock_read(sampled->clock).time, sampled->cpu_counted);
    count(sampled, &schedule, end, true);
}

void waits_settle(const struct sampler *sampler, struct sampled_thread *sampled)
{
    sampler_send(sampler, sampled, (struct sample){ACTIVITY_RUN_QUEUE, sampled->queued}, NULL);
    sampled->queued = 0;
    uint64_t blocked = take_all_blocked(sampled);
    if (sampled->wait.is_open)
        sampled->wait.time += blocked;
    else
        sampler_send(sampler, sampled, (struct sample){ACTIVITY_UNSEEN, blocked}, NULL);
    send_wait(sampler, sampled, sampled->wait.is_open);
}
