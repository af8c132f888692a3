#include "sources/ptrace/task_state.h"

#include "sources/ptrace/task.h"

#define TO(state) (1U << TASK_##state)

/* SIGKILL takes a thread out of any state, so each may also become TASK_EXITING. */
static const struct {
    const char *name;
    unsigned next;
} states[TASK_STATE_COUNT] = {
    [TASK_RUNNING] = {"running", TO(STOPPED)},
    [TASK_LISTENING] = {"listening", TO(STOPPED)},
    [TASK_IN_VFORK] = {"in vfork", TO(STOPPED)},
    [TASK_STOPPED] = {"stopped", TO(RUNNING) | TO(LISTENING) | TO(IN_VFORK) | TO(BORROWED) |
                                     TO(DELAYED) | TO(PARKED)},
    [TASK_BORROWED] = {"borrowed", TO(STOPPED) | TO(PARKED)},
    [TASK_DELAYED] = {"delayed", TO(STOPPED)},
    [TASK_PARKED] = {"parked", TO(STOPPED) | TO(BORROWED)},
    /* A leader's id lives on if another thread calls exec, and the kernel may not say which. */
    [TASK_EXITING] = {"exiting", TO(STOPPED)},
};

const char *task_state_name(enum task_state state)
{
    return states[state].name;
}

void task_set_state(struct task *task, enum task_state state)
{
    TASK_INVARIANT(task, (states[task->state].next | TO(EXITING)) & 1U << state, "may become %s",
                   states[state].name);
    task_log(task, DEBUG_STOPS, "%s -> %s", states[task->state].name, states[state].name);
    if (task->state == TASK_DELAYED)
        vec_remove_value(&task->engine->delayed, task);
    if (state == TASK_DELAYED)
        vec_push(&task->engine->delayed, task);
    task->state = state;
}
