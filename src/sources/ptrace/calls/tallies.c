#include "sources/ptrace/calls/tallies.h"

#include "base/clock.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/link/rings.h"
#include "sources/ptrace/sites/leaf_functions.h"

#define BEAT_PERIOD (500 * NS_PER_US)
/* Slow calls that come to more than this were not just waiting for a processor. */
#define LONGEST_WAITS (50 * NS_PER_MS)
/* A sample takes up to 15 us of the thread's time, so they thin out once there are plenty. */
#define FIRST_PC_PERIOD (400 * NS_PER_US)
#define LAST_PC_PERIOD (4 * FIRST_PC_PERIOD)

enum {
    /* With fewer counted calls, the error in their time is less than samples could show. */
    COUNTED_BEFORE_PC_SAMPLES = 1 << 19,
    COUNTED_TO_RESUME = 1 << 14,
    PLENTY_OF_PC_SAMPLES = 4096,
    IDLE_BEAT_LIMIT = 40,
    TIMED_BEFORE_TALLY = 512,
    /* A call is short below this. Timing it would cost a tenth as much again. */
    SHORT_CALL_NS = 1024,
    /* The shorter the calls, the more of them may go by between two that are timed. */
    LONGEST_STRIDE = 4096,
    STRIDE_SPAN_NS = 64 << 10,
    STRIDES_WITH_PC_SAMPLES = 4, /* those then give most of the time */
    LARGEST_SHORTFALL_NS = 64,
    MEAN_FRACTION_BITS = 8,
    MEAN_WEIGHT = 32,
    /* No one call moves the mean by more than it takes to end the tally for a while. */
    MEAN_SAMPLE_LIMIT_NS = 2 * MEAN_WEIGHT * SHORT_CALL_NS,
};

static struct tally_board *board_of(const struct task *task)
{
    return &task->slot->ring->board;
}

static uint64_t beat_at_entry(const struct task *task)
{
    return __atomic_load_n(&board_of(task)->beat_at_entry, __ATOMIC_RELAXED) & ~TALLY_MADE_SYSCALL;
}

static const struct callee *callee_of(const struct task *task, uint64_t function)
{
    const struct rings *rings = &task->engine->rings;
    return function < rings->tallied.count ? rings->tallied.items[function] : NULL;
}

void tallies_expect(struct engine *engine, uint16_t function, const struct callee *callee)
{
    *vec_slot(&engine->rings.tallied, function) = callee;
}

static void emit(struct task *task, uint64_t function, struct counted_calls counted)
{
    counted.callee = callee_of(task, function);
    task_emit(task,
              &(struct event){.type = EVENT_COUNTED, .time = task->calls.now, .counted = counted});
}

static uint64_t time_at_mean(const struct tally_account *account, uint64_t calls)
{
    return calls * account->mean >> MEAN_FRACTION_BITS;
}

void tallies_take_pc_samples(struct task *task, uint64_t until)
{
    struct pc_sample sample;
    while (pc_samples_next(task, until, FRAMES_OF_LIBRARIES, &sample)) {
        const struct code_point *wrapper = NULL;
        for (size_t at = 1; !wrapper && at < sample.stack->frames.count; at++)
            wrapper = frame_wrapper(task, &sample.stack->frames.items[at]);
        const struct leaf_function *leaf =
            wrapper ? NULL : stack_instant_function(task, sample.stack);
        struct tally_account *accounts = task->slot->tallies.by_function;
        /* A call that is being timed returns straight to a hook. */
        if (wrapper && !wrapper->is_hook && task->slot->tallies.by_function)
            blend_add_sample(&accounts[wrapper->wrapped].blend, sample.cpu_time);
        else if (leaf && accounts[leaf->number].is_tallied)
            blend_add_sample(&accounts[leaf->number].blend, sample.cpu_time);
    }
}

/*
 * On a busy machine a timed call's duration holds its waits for a processor. Samples are too few to
 * find those of counted calls, and the beat finds only some, so the rest is added here.
 */
static void emit_estimate(struct task *task, uint64_t function, uint64_t calls, uint64_t time)
{
    struct tally_account *account = &task->slot->tallies.by_function[function];
    task->slot->tallies.counted += calls;
    if (pc_samples_are_on(task) && pc_samples_can_time_calls(task)) {
        tallies_take_pc_samples(task, task->calls.now);
        time = blend_add_calls(&account->blend, calls, time, task->slot->samples.period);
    }
    uint64_t wait = crowding_usual_wait(task, time);
    emit(task, function,
         (struct counted_calls){.amount = calls,
                                .time = time + excess(wait, account->waits_seen),
                                .waiting = wait,
                                .is_estimate = true,
                                .is_nested = task->calls.depth});
    account->waits_seen = excess(account->waits_seen, wait);
}

/* How many calls are new at this count. No thread makes ten in a nanosecond. */
static uint64_t take_new_calls(struct task *task, struct tally_account *account, uint64_t count)
{
    uint64_t calls = excess(count, account->reported);
    if (calls / 10 > task->engine->rings.clock.latest.time - task->engine->rings.clock.first.time)
        return 0;
    account->reported += calls;
    return calls;
}

void tallies_collect(struct task *task)
{
    struct tally_accounts *accounts = &task->slot->tallies;
    vec_for_each (function, &accounts->tallied) {
        struct tally_account *account = &accounts->by_function[*function];
        uint64_t count =
            __atomic_load_n(&board_of(task)->tallies[*function].count, __ATOMIC_RELAXED);
        uint64_t calls = take_new_calls(task, account, count);
        if (calls)
            emit_estimate(task, *function, calls, time_at_mean(account, calls));
    }
}

static uint16_t stride_mask_for(const struct task *task, const struct tally_account *account)
{
    uint64_t mean = account->mean >> MEAN_FRACTION_BITS;
    if (account->timed < TIMED_BEFORE_TALLY || mean >= SHORT_CALL_NS)
        return 0;
    uint64_t longest = min_u64(LONGEST_STRIDE, STRIDE_SPAN_NS / (mean + 1));
    if (pc_samples_are_on(task))
        longest *= STRIDES_WITH_PC_SAMPLES;
    /* Early on it is short too, so that a function of few calls still has enough that are timed. */
    uint64_t stride = min_u64(longest, (account->timed + account->reported) / 8);
    return (uint16_t)((UINT64_C(1) << (63 - __builtin_clzll(stride))) - 1);
}

static void set_stride(struct task *task, uint16_t function, uint16_t mask)
{
    struct tally_accounts *accounts = &task->slot->tallies;
    uint16_t *published = &board_of(task)->stride_masks[function];
    if (*published != mask)
        __atomic_store_n(published, mask, __ATOMIC_RELAXED);
    if (!mask)
        return;
    if (!accounts->is_beating)
        task->engine->rings.next_beat = 0;
    accounts->is_beating = true;
    accounts->idle_beats = 0;
    if (!accounts->by_function[function].is_tallied)
        vec_push(&accounts->tallied, function);
    accounts->by_function[function].is_tallied = true;
}

/* The counter may advance in steps longer than a call, so low readings must offset high ones. */
static uint64_t even_out(struct tally_account *account, uint64_t duration, uint64_t shortfall)
{
    shortfall += account->shortfall;
    account->shortfall = min_u64(excess(shortfall, duration), LARGEST_SHORTFALL_NS);
    return excess(duration, shortfall);
}

bool tallies_note_sample(struct task *task, uint64_t function, uint64_t count,
                         const struct call *call, uint64_t latest_event)
{
    struct tally_accounts *accounts = &task->slot->tallies;
    if (!callee_of(task, function))
        return false;
    if (!accounts->by_function)
        accounts->by_function = xcalloc(TALLY_LIMIT, sizeof *accounts->by_function);
    struct tally_account *account = &accounts->by_function[function];
    bool made_calls = latest_event > call->start;
    uint64_t duration =
        even_out(account, call->duration,
                 excess(task->engine->rings.wrapper_cost, task->calls.now - call->start));
    uint64_t calls = account->is_tallied ? take_new_calls(task, account, count) : 0;
    /* It stands for them all, unless it made syscalls. One that was held up is not multiplied. */
    uint64_t usual = time_at_mean(account, calls);
    if (calls)
        emit_estimate(task, function, calls,
                      made_calls ? usual : min_u64(calls * duration, usual + BEAT_PERIOD));

    /* A function that often makes syscalls is better timed. */
    uint64_t weight =
        min_u64(made_calls ? max_u64(duration, 2 * SHORT_CALL_NS) : duration, MEAN_SAMPLE_LIMIT_NS);
    uint64_t share = min_u64(account->timed / TALLY_BURST + 1, MEAN_WEIGHT);
    account->mean = (account->mean * (share - 1) + (weight << MEAN_FRACTION_BITS)) / share;
    account->timed += TALLY_BURST;
    set_stride(task, (uint16_t)function, stride_mask_for(task, account));
    return true;
}

/* How long a call that began before `since` has run at least, less xtrace's own time. */
static uint64_t time_since_beat(const struct task *task, uint64_t since)
{
    uint64_t overhead = excess(task->thread.overhead, task->slot->tallies.overhead_at_beat);
    return excess(excess(task->calls.now, since), overhead);
}

void tallies_on_syscall_entry(struct task *task, bool is_in_counted_call)
{
    task->slot->tallies.is_syscall_inside =
        is_in_counted_call && task->engine->config.wrapping == WRAP_AND_TALLY;
}

void tallies_on_syscall_exit(struct task *task)
{
    struct tally_accounts *accounts = &task->slot->tallies;
    if (accounts->is_syscall_inside && task->syscall.open)
        accounts->time_in_syscalls +=
            excess(task->calls.now - task->thread.overhead, task->syscall.open->net_start);
    accounts->is_syscall_inside = false;
}

static void emit_one(struct task *task, uint64_t function, uint64_t time)
{
    uint64_t *in_syscalls = &task->slot->tallies.time_in_syscalls;
    /* Its syscalls have been reported as outermost calls, and their time must not count twice. */
    bool is_nested = task->calls.depth || *in_syscalls > time / 2;
    emit(task, function,
         (struct counted_calls){
             .amount = 1, .time = max_u64(time, *in_syscalls), .is_nested = is_nested});
    *in_syscalls = 0;
}

/*
 * A short call that is preempted would take on a wait that belongs as much to the wrapper and the
 * hooks around it. Such calls get their share of all waits from emit_estimate.
 */
static uint64_t wait_in_short_call(struct task *task, uint64_t start, uint64_t end)
{
    if (!task->slot->tallies.is_beating)
        return 0;
    tallies_take_pc_samples(task, end);
    uint64_t wait = pc_samples_pause(task, PAUSE_PREEMPTED, start, end);
    return excess(end, start + wait) < BEAT_PERIOD ? wait : 0;
}

uint64_t tallies_wait_in_timed_call(struct task *task, uint64_t end)
{
    const struct open_call *open = task->calls.top;
    vec_for_each (function, &task->slot->tallies.tallied)
        if (open && open->call.callee == callee_of(task, *function) &&
            board_of(task)->stride_masks[*function])
            return wait_in_short_call(task, task->calls.now, end);
    return 0;
}

bool tallies_note_slow_call(struct task *task, uint64_t function, uint64_t since)
{
    if (!callee_of(task, function))
        return false;
    uint64_t time =
        excess(time_since_beat(task, since), wait_in_short_call(task, since, task->calls.now));
    uint64_t waiting = excess(time, task->slot->tallies.time_in_syscalls);
    emit_one(task, function, time);
    struct tally_account *accounts = task->slot->tallies.by_function;
    if (!accounts)
        return true;
    waiting -= blend_withdraw(&accounts[function].blend, waiting, task->slot->samples.period);
    accounts[function].waits_seen = min_u64(accounts[function].waits_seen + waiting, LONGEST_WAITS);
    return true;
}

static uint64_t time_of_cut_call(const struct task *task)
{
    const struct tally_accounts *accounts = &task->slot->tallies;
    bool is_slow = accounts->beat_time && beat_at_entry(task) != accounts->beat;
    return is_slow ? time_since_beat(task, accounts->beat_time) : 0;
}

void tallies_count_cut_call(struct task *task, uint16_t function)
{
    if (task->slot && callee_of(task, function))
        emit_one(task, function, time_of_cut_call(task));
}

bool tallies_open_call(struct task *task, uint16_t function, target_addr frame, target_addr caller)
{
    /* Calls nest, so it cannot begin after a syscall of its own that is still open. */
    if (!callee_of(task, function) || (task->calls.top && task->calls.top->frame < frame)) {
        tallies_count_cut_call(task, function);
        return false;
    }
    struct open_call *open = calls_push(task, callee_of(task, function), frame, caller);
    open->net_start -= time_of_cut_call(task);
    task->slot->tallies.time_in_syscalls = 0;
    open->call.words.stack_args = frame;
    calls_announce(task, open, &(struct call_scene){.memory = &memory_nothing});
    return true;
}

/* The engine will sleep for longer, so calls are timed again. */
static void stop_beating(struct task *task)
{
    struct tally_accounts *accounts = &task->slot->tallies;
    accounts->is_beating = false;
    accounts->counted = min_u64(accounts->counted, COUNTED_BEFORE_PC_SAMPLES - COUNTED_TO_RESUME);
    if (!task->slot->meter.is_sampling)
        pc_samples_stop(task);
    vec_for_each (function, &accounts->tallied) {
        __atomic_store_n(&board_of(task)->stride_masks[*function], 0, __ATOMIC_SEQ_CST);
        __atomic_store_n(&board_of(task)->tallies[*function].limit, 0, __ATOMIC_SEQ_CST);
    }
}

/* Their ring is small, and a thread may go a long while between two records. */
static void tend_pc_samples(struct task *task, uint64_t now)
{
    const struct pc_samples *samples = &task->slot->samples;
    if (task->slot->tallies.counted < COUNTED_BEFORE_PC_SAMPLES || !pc_samples_can_time_calls(task))
        return;
    rings_drain_one(task);
    tallies_take_pc_samples(task, now);
    uint64_t period = FIRST_PC_PERIOD;
    if (samples->period == FIRST_PC_PERIOD && samples->taken > PLENTY_OF_PC_SAMPLES) {
        pc_samples_stop(task);
        period = LAST_PC_PERIOD;
    }
    pc_samples_start(task, period);
}

/* It waits for a call to begin, so that its stamp is the first after any in progress began. */
static void beat(struct task *task)
{
    struct tally_accounts *accounts = &task->slot->tallies;
    struct tally_board *board = board_of(task);
    if (beat_at_entry(task) != accounts->beat) {
        if (++accounts->idle_beats > IDLE_BEAT_LIMIT)
            stop_beating(task);
        return;
    }
    accounts->idle_beats = 0;
    accounts->overhead_at_beat = task->thread.overhead;
    __atomic_store_n(&board->beat_ticks, 0, __ATOMIC_SEQ_CST);
    __atomic_store_n(&board->beat, ++accounts->beat, __ATOMIC_SEQ_CST);
    accounts->beat_time = clock_now();
    __atomic_store_n(&board->beat_ticks, task->engine->rings.clock.read(), __ATOMIC_SEQ_CST);
}

uint64_t tallies_beat(struct engine *engine, uint64_t now)
{
    struct rings *rings = &engine->rings;
    if (now < rings->next_beat)
        return rings->next_beat;
    rings->next_beat = TIME_NEVER;
    vec_for_each (task, &rings->tasks) {
        if (!(*task)->slot->tallies.is_beating)
            continue;
        tend_pc_samples(*task, now);
        beat(*task);
        rings->next_beat = now + BEAT_PERIOD;
    }
    return rings->next_beat;
}

void tallies_close(struct task *task)
{
    struct tally_accounts *accounts = &task->slot->tallies;
    if (accounts->tallied.count)
        memset(board_of(task), 0, sizeof(struct tally_board));
    free(accounts->by_function);
    vec_deinit(&accounts->tallied);
}
