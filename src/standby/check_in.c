/* Giving each thread its own mask back, and the process its own actions. */
#include "standby/standby.h"

#include <asm-generic/errno-base.h>

enum {
    SET_DISPATCH = 59, /* for prctl; its next argument, 0, is "off" */
    SELECTOR_ALLOW = 0,
    LAST_SIGNAL = 64,
    NAP_NANOSECONDS = 200000,
    NAPS_FOR_SLEEPERS = 250,
    NAPS_FOR_STARVED = 2500,
    SPELL_MICROSECONDS = 2000,
    THREAD_CPU_CLOCK = 6, /* the low bits of such a clock's id */
};

/* What the threads of a process that have not checked in still need. */
struct needs {
    bool trap_may_come;
    bool dispatch_may_come;
    int naps_worth_taking;
};

#define for_each_thread(thread, standby)                                       \
    for (volatile struct standby_thread * (thread) = (standby)->state.threads; \
         (thread) < (standby)->state.threads + STANDBY_THREAD_LIMIT && (thread)->pid; (thread)++)

static volatile uint32_t *hidden_of(volatile struct standby_thread *thread)
{
    return thread->block ? IN_TARGET(uint32_t, thread->block + AGENT_BLOCK_HIDDEN)
                         : &thread->hidden;
}

static volatile uint8_t *selector_of(volatile struct standby_thread *thread)
{
    return thread->block ? IN_TARGET(uint8_t, thread->block + AGENT_BLOCK_SELECTOR)
                         : &thread->selector;
}

static bool is_dispatched(volatile struct standby_thread *thread)
{
    return thread->dispatches && *selector_of(thread) != SELECTOR_ALLOW;
}

/* It is in a syscall, after which a stub, a hook or `farewell` brings it here, with no signal. */
static bool is_looked_after(const volatile struct standby_thread *thread)
{
    return thread->is_in_stub ||
           (thread->block &&
            *IN_TARGET(volatile target_addr, thread->block + AGENT_BLOCK_GATE_RETURN));
}

/*
 * A thread that has ended, or has run for a spell, has no trap on its way from before. It takes two
 * spells to be sure, as dispatch is switched off after the first.
 */
static void note_progress(const struct standby *standby, volatile struct standby_thread *thread)
{
    long time[2] = {0};
    unsigned long clock = ~(unsigned long)thread->tid << 3 | THREAD_CPU_CLOCK;
    long result = SYSCALL(standby, clock_gettime, clock, (uintptr_t)time);
    uint32_t now = (uint32_t)time[0] * 1000000 + (uint32_t)time[1] / 1000;
    if (result == -EINVAL) {
        thread->pid = -1;
    } else if (!thread->spell_began || (int32_t)(now - thread->spell_began) > SPELL_MICROSECONDS) {
        thread->spells_run += thread->spell_began && thread->spells_run < 2;
        thread->spell_began = now | 1;
    }
}

/*
 * Dispatch brings a thread here at its next syscall. But the program may change the action for
 * SIGSYS meanwhile, so in the end that is risked only where there is a mask to put right.
 */
static struct needs survey(struct standby *standby, int32_t pid, bool is_last)
{
    struct needs needs = {0};
    for_each_thread (thread, standby) {
        if (thread->pid != pid || thread->has_checked_in)
            continue;
        bool is_safe = is_looked_after(thread);
        if (!is_safe)
            note_progress(standby, thread);
        if (thread->pid != pid)
            continue;
        if (is_safe || ((is_last || thread->spells_run) && !*hidden_of(thread)))
            *selector_of(thread) = SELECTOR_ALLOW;
        needs.dispatch_may_come |= is_dispatched(thread);
        if (is_safe || thread->spells_run == 2)
            continue;
        /* With dispatch it cannot go to sleep unseen, so it only lacks a processor. */
        int naps = is_dispatched(thread) ? NAPS_FOR_STARVED : NAPS_FOR_SLEEPERS;
        needs.trap_may_come = true;
        needs.naps_worth_taking = naps > needs.naps_worth_taking ? naps : needs.naps_worth_taking;
    }
    return needs;
}

/* Unlike nanosleep, this leaves alone what the kernel remembers of an interrupted sleep. */
static void nap(const struct standby *standby)
{
    long duration[2] = {0, NAP_NANOSECONDS};
    SYSCALL(standby, ppoll, 0, 0, (uintptr_t)duration);
}

static void restore_action(const struct standby *standby, int signal)
{
    struct target_action action = {0};
    SYSCALL(standby, rt_sigaction, signal, 0, (uintptr_t)&action, sizeof action.mask);
    if (action_take_thunk_out(standby, &action))
        SYSCALL(standby, rt_sigaction, signal, (uintptr_t)&action, 0, sizeof action.mask);
}

static bool is_any_thread_owed(struct standby *standby)
{
    for_each_thread (thread, standby)
        if (thread->pid > 0 && (is_dispatched(thread) || *hidden_of(thread)))
            return true;
    return false;
}

static bool has_thunk(const struct standby *standby, int signal)
{
    struct target_action action = {0};
    SYSCALL(standby, rt_sigaction, signal, 0, (uintptr_t)&action, sizeof action.mask);
    return action_take_thunk_out(standby, &action);
}

/*
 * With no dispatch, a thread that is computing as the code heals would never come here, and never
 * get its mask back. So it is sent a signal, while it still cannot go to sleep unseen.
 */
static void summon_others(struct standby *standby, int32_t pid)
{
    bool is_ready = false;
    for_each_thread (thread, standby) {
        if (thread->pid != pid || !thread->may_be_summoned || thread->has_checked_in)
            continue;
        if (!is_ready && !has_thunk(standby, SIGSYS))
            return;
        if (!is_ready)
            abandon_agent(standby);
        is_ready = true;
        /* The kernel reads all of a siginfo, and heeds only its start. */
        volatile int summons[SI_MAX_SIZE / sizeof(int)];
        for (size_t i = 0; i < COUNT_OF(summons); i++)
            summons[i] = 0;
        summons[offsetof(siginfo_t, si_errno) / sizeof(int)] = STANDBY_SUMMONS;
        summons[offsetof(siginfo_t, si_code) / sizeof(int)] = SI_QUEUE;
        thread->is_summoned =
            !is_looked_after(thread) &&
            SYSCALL(standby, rt_tgsigqueueinfo, pid, thread->tid, SIGSYS, (uintptr_t)summons) == 0;
    }
}

/* A thread that has come by itself must not meet its summons later, in some blocking call. */
static void discard_summons(const struct standby *standby, volatile struct standby_thread *self)
{
    uint64_t signals = SIGNAL_BIT(SIGSYS);
    long no_wait[2] = {0};
    if (self && self->is_summoned)
        SYSCALL(standby, rt_sigtimedwait, (uintptr_t)&signals, 0, (uintptr_t)no_wait,
                sizeof signals);
    if (self)
        self->is_summoned = false;
}

static void settle(struct standby *standby, int32_t pid, bool may_trap)
{
    if (!standby->state.is_healed) {
        for_each_thread (thread, standby)
            if (thread->block)
                *IN_TARGET(uintptr_t, thread->block + AGENT_BLOCK_FAREWELL) =
                    (uintptr_t)standby + standby->header.farewell;
        summon_others(standby, pid);
        heal(standby);
        standby->state.is_healed = true;
        for (int i = 0; i < survey(standby, pid, false).naps_worth_taking; i++)
            nap(standby);
    }
    struct needs needs = survey(standby, pid, true);
    /* A handler's mask may block SIGSYS, so its thunk must first switch dispatch off. */
    if (needs.dispatch_may_come)
        return;
    uint64_t kept = needs.trap_may_come || may_trap ? standby->tables.forced_signals : 0;
    for (int signal = 1; signal <= LAST_SIGNAL; signal++, kept >>= 1)
        if (!(kept & 1))
            restore_action(standby, signal);
    standby->state.is_settled = !is_any_thread_owed(standby);
}

/* A holder in another process may be a parent, which will never release this copy. */
static void lock(struct standby *standby, int32_t pid)
{
    while (__atomic_exchange_n(&standby->state.lock, pid, __ATOMIC_ACQUIRE) == pid)
        nap(standby);
}

static volatile struct standby_thread *find_self(struct standby *standby, int32_t pid)
{
    int32_t tid = (int32_t)SYSCALL(standby, gettid, 0);
    for_each_thread (thread, standby)
        if (thread->pid == pid && thread->tid == tid)
            return thread;
    return NULL;
}

/* A wrapped library call gets its real return address back: see sources/ptrace/sites/wrapping.h. */
static void unwrap(const struct standby *standby, target_addr block)
{
    uintptr_t **frame = IN_TARGET(uintptr_t *, block + AGENT_BLOCK_WRAP_FRAME);
    if (*frame && is_xtraces_memory(standby, **frame))
        **frame = *IN_TARGET(uintptr_t, block + AGENT_BLOCK_WRAP_RETURN);
}

/* A handler must not find the pc at a syscall instruction of xtrace's, or just past one. */
static void leave_syscall(const struct standby *standby, target_addr block, uintptr_t *pc)
{
    const struct standby_header *header = &standby->header;
    uintptr_t offset = *pc - (uintptr_t)standby - header->stubs;
    uintptr_t after = 0;
    if (offset < STANDBY_STUB_COUNT * header->stub_size) {
        after = (uintptr_t)standby->tables.returns[offset / header->stub_size];
    } else if (block && is_xtraces_memory(standby, *pc)) {
        after = *IN_TARGET(uintptr_t, block + AGENT_BLOCK_GATE_RETURN);
    }
    if (after && machine_is_syscall(*pc))
        *pc = after - MACHINE_SYSCALL_SIZE;
    else if (after && machine_is_syscall(*pc - MACHINE_SYSCALL_SIZE))
        *pc = after;
}

static uint32_t take_hidden(const struct standby *standby, volatile struct standby_thread *self,
                            machine_context *context, uint32_t blocked)
{
    const uintptr_t *pc = context ? machine_pc(context) : NULL;
    /* The agent is changing its mask, and checks in again when it has finished. */
    if (pc && self->block && is_xtraces_memory(standby, *pc) &&
        *IN_TARGET(uint8_t, self->block + AGENT_BLOCK_SIGNAL_CALL))
        return 0;
    /* So does a thread that a signal has found on its way here. */
    if (pc && *pc >= (uintptr_t)standby + standby->header.loan && *pc < (uintptr_t)&standby->tables)
        return 0;
    uint32_t hidden = *hidden_of(self) & (uint32_t)standby->tables.forced_signals;
    *hidden_of(self) = 0;
    /*
     * A mask that has changed unseen stands. That can happen without dispatch, and in a 32-bit
     * program, as dispatch lets the vDSO's return from a handler pass.
     */
    if (self->is_watched || (self->dispatches && sizeof(uintptr_t) == sizeof(uint64_t)))
        return hidden;
    bool has_unblocked = self->blocked & ~(context ? *machine_mask(context) : blocked);
    return !has_unblocked && (!context || self->dispatches || self->blocked) ? hidden : 0;
}

static bool may_yet_trap(const struct standby *standby, uintptr_t pc)
{
    const struct standby_agent *agent = &standby->tables.agent;
    return (range_holds(agent->code, pc) && pc != agent->hook_restart) ||
           (is_xtraces_memory(standby, pc) && has_far_jumps(standby));
}

uint32_t check_in(struct standby *standby, machine_context *context, bool *was_in_sigaction)
{
    uintptr_t *pc = context ? machine_pc(context) : NULL;
    uint64_t mask = UINT64_MAX;
    SYSCALL(standby, rt_sigprocmask, SIG_SETMASK, (uintptr_t)&mask, (uintptr_t)&mask, sizeof mask);
    int32_t pid = (int32_t)SYSCALL(standby, getpid, 0);
    volatile struct standby_thread *self = find_self(standby, pid);
    if (self ? self->dispatches : standby->tables.dispatches)
        SYSCALL(standby, prctl, SET_DISPATCH);
    if (pc)
        leave_syscall(standby, self ? self->block : 0, pc);
    uint32_t hidden = 0;
    if (self) {
        hidden = take_hidden(standby, self, context, (uint32_t)mask);
        *was_in_sigaction = self->is_in_sigaction;
        self->dispatches = self->is_in_sigaction = false;
        if (self->block && !self->has_checked_in)
            unwrap(standby, self->block);
        self->has_checked_in = true;
    }

    lock(standby, pid);
    discard_summons(standby, self);
    settle(standby, pid, pc && may_yet_trap(standby, *pc));
    __atomic_store_n(&standby->state.lock, 0, __ATOMIC_RELEASE);
    mask |= hidden;
    SYSCALL(standby, rt_sigprocmask, SIG_SETMASK, (uintptr_t)&mask, 0, sizeof mask);
    return hidden;
}

void standby_check_in(struct standby *standby)
{
    bool was_in_sigaction;
    if (!standby->state.is_being_cleared || is_any_thread_owed(standby))
        check_in(standby, NULL, &was_in_sigaction);
}

uintptr_t standby_after_syscall(struct standby *standby, size_t stub, long result, uintptr_t second,
                                uintptr_t third)
{
    bool was_in_sigaction = false;
    check_in(standby, NULL, &was_in_sigaction);
    if (was_in_sigaction && result == 0 && second)
        action_take_thunk_out(standby, (struct target_action *)second);
    if (was_in_sigaction && result == 0 && third)
        action_take_thunk_out(standby, (struct target_action *)third);
    if (stub == (size_t)STANDBY_HELD)
        return (uintptr_t)find_self(standby, (int32_t)SYSCALL(standby, getpid, 0))->resume;
    return stub < STANDBY_STUB_COUNT ? (uintptr_t)standby->tables.returns[stub] : stub;
}
