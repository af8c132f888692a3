/*
 * Sending a task through the finisher of arch/finisher.h, and taking it out again.
 *
 * A task goes in as it is resumed, and comes out at its next stop, looking as if its own syscall
 * had just ended. So the rest of the engine never sees it there. If there is no next stop, because
 * xtrace has left or died, the finisher completes the call alone.
 *
 * The code lies in the unused end of the vDSO, and stays there.
 */
#pragma once

#include "model/call.h"
#include "sources/ptrace/control/stack_scratch.h"
#include "sources/ptrace/syscalls/waited_file.h"

/* When the next step runs. */
enum finisher_condition {
    GO_ON_IF_WHOLE,
    GO_ON_UNLESS_ZERO,
    GO_ON_TO_UNDO, /* always: that one puts back the socket's timeout, and this result stands */
};

struct finisher_step {
    int number;
    uint64_t args[SYSCALL_ARG_COUNT];
    enum finisher_condition goes_on;
    int64_t whole; /* its result if it does all that it was asked */
    int64_t base;  /* what the call has done before this step, or the -errno of a timeout */
};

struct finisher_plan {
    struct stack_scratch scratch; /* for what the arguments point to */
    struct finisher_step steps[3];
    size_t step_count;
    struct send_timeout brief_timeout; /* to be set once the task is on its way; or all zeroes */
};

/* The task is at the end of task->syscall. On failure nothing that it can see has changed. */
bool finisher_enter(struct task *task, struct finisher_plan *plan);

/* Once the task's registers are flushed: makes the changes that only the finisher would undo. */
void finisher_commit(struct task *task);

enum finisher_progress {
    FINISHER_ABSENT,      /* the task is not at the finisher's syscall */
    FINISHER_NOT_BEGUN,   /* it has yet to make this step's call */
    FINISHER_INTERRUPTED, /* that call did nothing before a stop or a signal came */
    FINISHER_STEP_DONE,   /* another step was to follow */
    FINISHER_MOVED_SOME,  /* the call added to the count, but may have been cut short again */
    FINISHER_DONE,
};

struct finisher_exit {
    enum finisher_progress progress;
    int64_t result; /* of the program's call, so far: -EINTR if it has none */
    uint64_t since; /* when that call's timeout began */
};

/* Also for a task that an earlier xtrace left there. Not at a syscall's entry stop. */
struct finisher_exit finisher_leave(struct task *task);

/* Whether the pc is at, or just past, the finisher's syscall. */
bool finisher_holds(struct task *task);
