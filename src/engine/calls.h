/*
 * Each thread's stack of traced calls, and its clock.
 *
 * Return addresses are never touched, so an entry is paired with its return by the stack pointer
 * outside the call: its frame. A call whose frame the thread has left without returning was
 * unwound.
 *
 * Times are net of xtrace's cost. Each stop and each record is charged to the thread's overhead,
 * and a call's duration is the elapsed time less the overhead charged meanwhile.
 */
#pragma once

#include "base/vec.h"
#include "event/event.h"
#include "probe/point.h"

struct task;

struct open_call {
    struct call call;
    target_addr frame;
    uint64_t net_start;
};

struct open_calls {
    VEC(struct open_call *) storage; /* the first `depth` are in use */
    size_t depth;
    uint64_t now;  /* the time of the thread's latest event */
    uint64_t owed; /* overhead to charge at the next one */
    /* Addresses on a signal's alternate stack count as lying just below the floor. */
    target_addr signal_stack_base, signal_stack_size, signal_stack_floor;
    target_addr interrupted_sp; /* at the latest signal */
    /* Pending calls in the agent's block need rewriting. */
    bool pending_stale;
};

/* What is known at a call's entry or exit, besides the words. */
struct call_scene {
    const struct memory *memory;
    const struct frame_registers *registers;
};

void calls_deinit(struct open_calls *stack);

#define ALL_OVERHEAD (UINT64_MAX / 2)

/* Moves the thread's clock to `time`; `cost` of what has passed was xtrace's. */
void calls_advance(struct task *task, uint64_t time, uint64_t cost);

/*
 * An entry takes two steps, between which the caller fills in the words. The first ends the calls
 * that this one shows to be over, and returns NULL if there is nothing to announce.
 */
struct open_call *calls_enter_syscall(struct task *task, const struct callee *callee,
                                      target_addr sp, target_addr after);
struct open_call *calls_enter_probe(struct task *task, const struct callee *callee,
                                    enum probe_form form, target_addr frame, target_addr caller);
void calls_announce(struct task *task, struct open_call *open, const struct call_scene *scene);

static inline struct open_call *calls_top(const struct open_calls *stack)
{
    return stack->depth ? stack->storage.items[stack->depth - 1] : NULL;
}

/*
 * The innermost call that a return to `site`, with this stack pointer, would end; or NULL. Calls
 * inside it are unwound. After a tail call there are several: pop it and ask again.
 */
struct open_call *calls_returning(struct task *task, target_addr sp, uint32_t site);

/* NULL if no plan applies, so that the call takes stops. */
static inline const struct capture_plan *call_plan(const struct call *call)
{
    return capture_choose(call->callee->plans, call->callee->plan_count, call->words.integers);
}

void calls_pop(struct task *task, enum call_outcome outcome, const struct memory *memory);
void calls_pop_all(struct task *task, enum call_outcome outcome);

/* Follows calls_announce at a probe point. */
static inline void calls_after_probe(struct task *task, enum probe_form form, bool unwatched,
                                     const struct memory *memory)
{
    /* Left open, a call whose return is not watched would be charged with what comes after it. */
    if (form == PROBE_INSTANT || unwatched)
        calls_pop(task, unwatched ? CALL_UNWOUND : CALL_RETURNED, memory);
}

/* A signal handler has returned to the kernel's trampoline, which nothing watches. */
void calls_leave_handler(struct task *task, target_addr sp);

/* The thread was moved back to before an entry that is announced: ignore it when it comes again. */
void calls_expect_repeat(struct task *task, const struct callee *callee, target_addr frame);
