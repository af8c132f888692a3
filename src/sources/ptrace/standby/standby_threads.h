/*
 * What the standby must know of each thread.
 *
 * The kernel kills a thread that traps with the signal blocked, whatever its handler. So under a
 * standby, forced signals that the program blocks are *hidden*: they are unblocked in the kernel,
 * and kept here. The agent does the same for the masks that it sees set (agent/signal_hooks.c).
 */
#pragma once

#include "sources/ptrace/control/forced_signals.h"
#include "standby/layout.h"

struct syscall_rule;

struct task_standby {
    size_t record;                 /* its place in the standby's table of threads, plus 1; or 0 */
    struct standby_thread written; /* what is there */
    uint64_t hidden;               /* out of date while it has a slot: see hidden_signals */
    uint64_t revealed, revealed_until;                      /* see pending_signals.h */
    bool has_tripwire, bypasses_tripwire, refuses_tripwire; /* see dispatch.h */
    bool owns_dispatch, tripwire_lingers;                   /* see dispatch_give_way */
    bool ignores_bell;                                      /* known at this stop: see loan.h */
    bool has_stray_bell;                                    /* see loan_claim_stray_bell */
    bool may_be_summoned;                                   /* for its record: only while it runs */
    target_addr resume;                                     /* for its record */
    target_addr trapped_at; /* the pc with which the kernel reported this stop's signal */

    /* The syscall in progress: see standby_calls.h. */
    target_addr syscall_at;  /* it was stopped here, just before one */
    target_addr stub, after; /* where its instruction stands in for the one before `after` */
    const struct syscall_rule *begun;
    target_addr edited_at; /* of an action or a frame's mask, which was `unedited` */
    struct kernel_sigaction unedited;
    uint64_t hidden_before;
};

/* For a stopped task under a standby. The first time, it hides what it must and gets a record. */
void standby_threads_enrol(struct task *task);

/*
 * For a task at a safe point, whose mask, dispatch or actions are about to change in several steps.
 * Until its registers are next flushed, the engine's death makes it check in before it runs any of
 * the program. Fails if it has no record.
 */
bool standby_threads_hold(struct task *task);

/* Whether the stopped task is using registers that a syscall would clear; if so, copies them. */
bool standby_read_vectors(const struct task *task, uint8_t out[static STANDBY_VECTORS_SIZE]);

/* Writes the task's record, if it has one and that has changed. */
void standby_threads_sync(struct task *task);

/* The task has been given a slot, whose block takes over from the record. */
void standby_threads_note_slot(struct task *task);

/* Frees its record, as it leaves the space or the standby parts. */
void standby_threads_forget(struct task *task);

uint64_t hidden_signals(struct task *task);
void hidden_set(struct task *task, uint64_t signals);
/* Lets the kernel block those of `signals` that are hidden. The task is stopped. */
void hidden_reveal(struct task *task, uint64_t signals);
