/*
 * Counting short library calls without records.
 *
 * Once a thread's calls of a wrapped function have proved short, its wrapper times only some, and
 * counts the rest on the thread's board (agent/layout.h). Counts stay exact. The time of the
 * counted calls is estimated from the timed ones, and from the kernel's samples (blend.h).
 *
 * A slow call among them is caught by the beat, a number on the board that the engine advances
 * every half millisecond. A wrapper that finds it changed on return writes a record after all.
 * So does one whose call has made a syscall.
 *
 * The target can corrupt a board, so what is read there only goes into the totals.
 */
#pragma once

#include "base/vec.h"
#include "sources/ptrace/calls/blend.h"

struct call;
struct callee;
struct engine;
struct task;

/* What the engine knows of one function's calls in one thread. */
struct tally_account {
    uint64_t reported; /* of the tally's count */
    uint64_t timed;
    uint64_t mean;       /* of the latest timed calls, with a fraction */
    uint64_t waits_seen; /* in its slow calls, and not yet set against those that are expected */
    uint64_t shortfall;  /* by which samples have read less than a hook costs */
    struct blend blend;
    bool is_tallied;
};

struct tally_accounts {
    struct tally_account *by_function; /* NULL until a call is timed */
    VEC(uint16_t) tallied;             /* the functions that have ever been only counted */
    bool is_beating;
    unsigned idle_beats;
    uint64_t counted; /* calls, towards taking samples of the pc */
    uint64_t beat, beat_time, overhead_at_beat;
    /* Whether the open syscall is a counted call's, and how long that call has spent in others. */
    bool is_syscall_inside;
    uint64_t time_in_syscalls;
};

/* Wipes the board of a task that is losing its slot. */
void tallies_close(struct task *task);

/* `callee` is what the wrappers of this function count. */
void tallies_expect(struct engine *engine, uint16_t function, const struct callee *callee);

/*
 * A timed call has ended, when the tally stood at `count`. `latest_event` is the time of the record
 * before. Fails if there is no such function.
 */
bool tallies_note_sample(struct task *task, uint64_t function, uint64_t count,
                         const struct call *call, uint64_t latest_event);

/* Around a syscall that the agent has recorded. */
void tallies_on_syscall_entry(struct task *task, bool is_in_counted_call);
void tallies_on_syscall_exit(struct task *task);

/* How much of a long gap before a record stamped `end` is to be left out of the open call. */
uint64_t tallies_wait_in_timed_call(struct task *task, uint64_t end);

/* A call that was only being counted has run from before `since` until the task's present time. */
bool tallies_note_slow_call(struct task *task, uint64_t function, uint64_t since);

/* For such a call that the wrapper will not see to its end: one that has returned, and one not yet.
 */
void tallies_count_cut_call(struct task *task, uint16_t function);
/* Returns whether it has made an open call of it; if not, it is counted with its time so far. */
bool tallies_open_call(struct task *task, uint16_t function, target_addr frame, target_addr caller);

/* Reads the kernel's samples up to then, if there are any, and keeps those of counted calls. */
void tallies_take_pc_samples(struct task *task, uint64_t until);

/* Reports what the task has counted. Its records must have been read. */
void tallies_collect(struct task *task);

/* Advances the beats that are due, and returns when the next will be. */
uint64_t tallies_beat(struct engine *engine, uint64_t now);
