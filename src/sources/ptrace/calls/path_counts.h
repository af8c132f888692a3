/*
 * Counting calls by path in the target, for a thread that makes too many to time.
 *
 * Such a thread's hooks write no records. They keep its running calls, and a count for each path,
 * on a board that it shares with the engine (agent/path_board.h). Counts stay exact. Time is
 * sampled by the kernel (pc_samples.h, path_guide.h). A few thousand times a second the engine also
 * looks at which path is running. If samples are missing, as in a page fault, that path gets
 * the time since the last look, unless a hook is running. Syscalls are still recorded and timed.
 *
 * At a stop the engine takes the running calls from the board, and on resuming it puts them back.
 * So the rest of the engine sees a thread like any other. Between stops, its open calls are those
 * of the latest sample or syscall, announced as `already_running`.
 *
 * The target can corrupt a board, and nothing read there is used unchecked.
 */
#pragma once

#include "base/vec.h"

struct engine;
struct record;
struct task;

/* What the engine knows of one thread's counting. All zeroes is a thread that never has counted. */
struct path_counts {
    enum {
        PATHS_RECORDING,
        PATHS_ABOUT_TO_COUNT, /* its ring is left to fill, so that it stops */
        PATHS_COUNTING,
        PATHS_ABOUT_TO_RECORD, /* its next call will stop */
    } mode;
    struct path_ledger *ledger; /* NULL until it first counts */

    /* While it records: how many calls so far, and when the stretch now being judged began. */
    uint64_t recorded, stretch_recorded, stretch_began;
};

/* After the task's records have been read: decides whether it makes too many calls to time. */
void path_counts_judge(struct task *task);

/* Each needs the task's records to have been read, and its clock moved to the event. */
void path_counts_on_stop(struct task *task);
void path_counts_on_syscall_entry(struct task *task, uint16_t path, target_addr sp);
void path_counts_on_syscall_exit(struct task *task);

/* Once nothing more will change the task's open calls or its pc. */
void path_counts_on_resume(struct task *task);

/* For a RECORD_COUNTED_ENTRY and the words after it. Fails if they make no sense. */
bool path_counts_note_entry(struct task *task, const struct record *entry, uint64_t path,
                            uint64_t parent, bool is_new);

/* Takes the samples that are due, and returns when the next will be. */
uint64_t path_counts_sample(struct engine *engine, uint64_t now);

/* Reports what the task has counted. Its records must have been read. */
void path_counts_collect(struct task *task);

/* The same, for a task that is ending or losing its slot; and wipes its board. */
void path_counts_close(struct task *task);
