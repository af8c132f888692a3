/*
 * What a task is doing, as far as the engine is concerned. task_state.c has the table of the
 * transitions between these states, and docs/architecture.md says what causes each.
 */
#pragma once

#include "base/types.h"

struct task;

enum task_state {
    /* The kernel has the thread, and will report its next stop. */
    TASK_RUNNING,
    TASK_LISTENING, /* in a group stop, as after Ctrl-Z, until SIGCONT or an interrupt */
    TASK_IN_VFORK,  /* waiting for `vfork_child`, with nothing of xtrace's in its registers */

    /* The engine has the thread. */
    TASK_STOPPED,  /* its stop is being handled */
    TASK_BORROWED, /* making syscalls for the engine: see control/loan.h */
    TASK_DELAYED,  /* its stop is handled, but it is not to run before `delayed_until` */
    TASK_PARKED,   /* held in the kernel's signal loop, with no trap of xtrace's pending */

    TASK_EXITING, /* it is ending, or has been let go: it will never stop again */
    TASK_STATE_COUNT,
};

/* Whether a task is to stop once more after it is resumed, before it runs any of the program. */
enum restop {
    RESTOP_NONE,
    RESTOP_AT_ONCE,
    RESTOP_AFTER_SIGNAL, /* the stop of a pending trap is to be reported first */
};

/* The only way that a state changes. It asserts that the table allows the transition. */
void task_set_state(struct task *task, enum task_state state);

const char *task_state_name(enum task_state state);
