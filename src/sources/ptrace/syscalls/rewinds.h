/*
 * The engine expects a thread that is stopped in the kernel's signal loop to show an interrupted
 * syscall as it ended: the pc past it, its number active, and a restart code as its result. A
 * kernel that `rewinds_before_stops` (arch/cpu.h) has by then moved the pc back and put the first
 * argument over the result. This translates between the two. On other kernels it does nothing.
 *
 * Such a kernel keeps the restart code to itself, and acts on it only if the pc stays where it is.
 * Nor does it say whether a thread at a syscall instruction has been rewound, or has yet to run it.
 * So a thread at one in a detour only seems to be taken out: it goes on from where it was. If a
 * handler runs, the pc that the kernel has saved is corrected afterwards.
 */
#pragma once

#include "host/scheduler.h"

struct registers;
struct task;

struct noted_sleep {
    struct blocked_call call;
    uint64_t times_slept;
    bool is_guess; /* at this stop, only its number suggests that the call was interrupted */
};

/* Before stopping a task whose syscalls are not being followed: notes the one that it sleeps in. */
void rewind_note_sleep(struct task *task);

/* For registers just fetched; and for a copy of them that is about to be stored. */
void rewind_undo(struct task *task);
void rewind_redo(struct task *task, struct registers *registers);

/* The agent has stopped after a call: gives its number, or -1, and notes its first argument. */
int64_t rewind_find_handed_call(struct task *task);

/* A handler is about to run. The kernel forgets to fail the call if the engine has moved the pc. */
void rewind_fail_for_handler(struct task *task);

/* At a handler's first instruction, in a space with sites. */
void rewind_correct_frame(struct task *task);
