/*
 * The engine expects a thread that is stopped in the kernel's signal loop to show an interrupted
 * syscall as it ended: the pc past it, its number active, and a restart code as its result. A
 * kernel that `rewinds_before_stops` (arch/cpu.h) has by then moved the pc back and put the first
 * argument over the result. This translates between the two. On other kernels it does nothing.
 */
#pragma once

#include "kernel/scheduler.h"

struct registers;
struct task;

struct noted_sleep {
    struct blocked_call call;
    uint64_t times_slept;
};

/* Before stopping a task whose syscalls are not being followed: notes the one that it sleeps in. */
void rewind_note_sleep(struct task *task);

/* For registers just fetched; and for a copy of them that is about to be stored. */
void rewind_undo(struct task *task);
void rewind_redo(const struct task *task, struct registers *registers);

/* A handler is about to run. The kernel forgets to fail the call if the engine has moved the pc. */
void rewind_fail_for_handler(struct task *task);
