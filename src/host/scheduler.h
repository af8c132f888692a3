/*
 * What the scheduler knows of a thread, from /proc. Reading it neither stops nor wakes the thread.
 */
#pragma once

#include "agent/capture.h"
#include "arch/abi.h"

#include <sys/types.h>

/*
 * Exact while the thread is blocked. Otherwise they lag by up to a turn on, or in line for, a CPU.
 */
struct schedule {
    uint64_t on_cpu, queued;
    uint64_t turns;
};

/* The descriptor is kept open, as this is all that is read of an idle thread. -1 on failure. */
int schedule_open(pid_t tid);
bool schedule_read(int fd, struct schedule *schedule);

struct thread_status {
    char state;
    uint64_t times_blocked, times_preempted;
};

bool thread_status_read(pid_t tid, struct thread_status *status);

/* To within a clock tick; 0 if the thread is gone. */
uint64_t thread_system_time(pid_t tid);

/* Where a thread left user code. */
struct blocked_call {
    bool in_syscall; /* otherwise in a page fault, or stopped */
    uint64_t number;
    uint64_t args[SYSCALL_ARG_COUNT];
    target_addr sp, pc;
};

/* False if the thread is running, ready to, or gone. */
bool blocked_call_read(pid_t tid, struct blocked_call *call);
