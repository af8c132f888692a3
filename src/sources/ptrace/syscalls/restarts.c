#include "sources/ptrace/syscalls/restarts.h"

#include "host/procfs.h"
#include "sources/ptrace/syscalls/finisher.h"
#include "sources/ptrace/syscalls/memory_calls.h"
#include "sources/ptrace/syscalls/remainder.h"
#include "sources/ptrace/syscalls/timeouts.h"
#include "sources/ptrace/task.h"

#include <errno.h>

enum {
    /* A call that keeps failing with EINTR for no reason that xtrace gave really does fail. */
    CAUSELESS_INTERRUPTION_LIMIT = 3,
};

static bool await_rerun(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    if (state->rule->role < ROLE_WAIT_MILLISECONDS || task->group_stopped ||
        ++state->causeless_interruptions > CAUSELESS_INTERRUPTION_LIMIT)
        return false;
    /* The kernel turns this back into EINTR if a handler runs, and otherwise restarts. */
    uint64_t *word = task_edit_registers(task)->word;
    word[task_cpu(task)->syscall_result] = (uint64_t)-ERESTARTNOHAND;
    word[task_cpu(task)->syscall_active] = state->rule->number;
    task_restop_if(task, stop_is_syscall(&task->stop));
    return true;
}

static bool await_remainder(struct task *task, int64_t done)
{
    const struct syscall_state *state = &task->syscall;
    /* An exit stop takes the place of the one that the engine asked for. */
    bool interrupted = !stop_is_syscall(&task->stop) || task->park_wanted || task->restop_requested;
    return !task->group_stopped &&
           (state->remainder == REMAINDER_OWED || remainder_exists(task, done, interrupted));
}

/* The call runs again once xtrace's memory is out of its way. */
static int64_t retry_with_room(struct task *task)
{
    uint64_t *word = task_edit_registers(task)->word;
    word[task_cpu(task)->syscall_result] = (uint64_t)-ERESTARTNOINTR;
    word[task_cpu(task)->syscall_active] = task->syscall.rule->number;
    give_way_in_memory(task);
    return -ERESTARTNOINTR;
}

bool restart_await(struct task *task, int64_t result)
{
    struct syscall_state *state = &task->syscall;
    if (result == -ENOMEM && memory_is_crowded_out(task))
        result = retry_with_room(task);
    bool goes_on = state->rule->role != ROLE_SIGRETURN && state->remainder != REMAINDER_SETTLED &&
                   (result > 0         ? await_remainder(task, result)
                    : result == -EINTR ? await_rerun(task)
                                       : syscall_is_restarting(result));
    state->remainder = REMAINDER_UNKNOWN;
    state->is_ready &= goes_on;
    if (!goes_on)
        return false;
    state->phase = SYSCALL_RESUMING;
    state->interruption = result;
    state->take_stop = true;
    return true;
}

void restart_on_stop(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    bool was_sent = state->phase == SYSCALL_FINISHING;
    if (!was_sent && task->seen)
        return;
    struct finisher_exit exit = finisher_leave(task);
    if (exit.progress == FINISHER_ABSENT) {
        /* A handler came first after all. If it returns, the finisher goes on alone. */
        if (was_sent)
            syscall_leave_for_handler(task, task_sp(task));
        return;
    }

    if (exit.progress != FINISHER_NOT_BEGUN)
        state->is_ready = exit.progress == FINISHER_STEP_DONE;
    if (exit.progress == FINISHER_STEP_DONE)
        state->causeless_interruptions = 0;
    state->remainder = exit.progress == FINISHER_DONE         ? REMAINDER_SETTLED
                       : exit.progress == FINISHER_MOVED_SOME ? REMAINDER_UNKNOWN
                                                              : REMAINDER_OWED;
    if (!was_sent) {
        state->asleep_since = exit.since;
        return;
    }
    /* Unlike the finisher's wait, such a read goes on after a handler that has SA_RESTART. */
    if (state->is_timed_by_terminal && exit.result == -EINTR) {
        exit.result = -ERESTARTSYS;
        task_edit_registers(task)->word[task_cpu(task)->syscall_result] = (uint64_t)exit.result;
    }
    syscall_end_at_stop(task, exit.result);
    /* A stop that follows at once must not take it for a call that is still to be looked at. */
    if (state->phase == SYSCALL_OUTSIDE)
        task_edit_registers(task)->word[task_cpu(task)->syscall_active] = (uint64_t)-1;
}

/* Its registers show the call's end. They do not if it has been cancelled, or rewound to restart.
 */
static bool is_past_call(struct task *task)
{
    uint64_t result = task_registers(task)->word[task_cpu(task)->syscall_result];
    return task->syscall.interruption > 0 ||
           (task->syscall.interruption &&
            syscall_is_restarting(syscall_signed(task->thread.abi, result)));
}

static bool is_interrupted(struct task *task)
{
    const struct syscall_state *state = &task->syscall;
    return state->phase == SYSCALL_RESUMING &&
           (state->interruption > 0 || state->interruption == -EINTR ||
            (state->interruption == -ERESTARTSYS && !state->starts_afresh)) &&
           is_past_call(task);
}

static bool has_handlers(const struct task *task)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    return !procfs_read(task->thread.tid, "status", &status) ||
           procfs_number(&status, "SigCgt", 16);
}

static bool send_to_finisher(struct task *task, bool is_leaving)
{
    struct syscall_state *state = &task->syscall;
    struct finisher_plan plan = {0};
    scratch_init(&plan.scratch, task);
    state->is_timed_by_terminal =
        state->interruption < 0 && remainder_plan_terminal(task, state->is_ready, &plan);
    /* With no engine, any handler would make the finisher's wait fail with EINTR. */
    if (state->is_timed_by_terminal)
        return !(is_leaving && has_handlers(task)) && finisher_enter(task, &plan);
    return state->interruption != -ERESTARTSYS &&
           remainder_plan(task, state->interruption > 0 ? state->interruption : 0, state->is_ready,
                          &plan) &&
           finisher_enter(task, &plan);
}

void restart_on_resume(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    state->asleep_since = 0;
    if (!is_interrupted(task) || task->group_stopped)
        return;
    struct registers programs = *task_registers(task);
    if (send_to_finisher(task, false)) {
        /* A stack that is shown with the call starts from the program's own registers. */
        struct registers diverted = task->registers;
        task->registers = programs;
        syscall_announce_rerun(task);
        task->registers = diverted;
        state->phase = SYSCALL_FINISHING;
    } else if (state->interruption > 0) {
        syscall_report_interruption(task, true);
    }
}

/* The finisher puts the timeout's register back, which the engine will not be there to do. */
static void rerun_in_finisher(struct task *task)
{
    const struct syscall_state *state = &task->syscall;
    struct finisher_plan plan = {.steps = {{.number = (int)state->rule->number}}, .step_count = 1};
    scratch_init(&plan.scratch, task);
    memcpy(plan.steps[0].args, state->args, sizeof state->args);
    target_addr pc = task_pc(task);
    if (!is_past_call(task))
        task_set_pc(task, pc + task_cpu(task)->syscall_size);
    if (!timeout_remaining(task, &plan.scratch, plan.steps[0].args) || !finisher_enter(task, &plan))
        task_set_pc(task, pc);
}

void restart_on_release(struct task *task)
{
    if (!task_is_in_hand(task) || task->syscall.phase != SYSCALL_RESUMING ||
        (is_interrupted(task) && send_to_finisher(task, true)))
        return;
    if (!timeout_shorten_for_good(task) && task->syscall.interruption <= 0)
        rerun_in_finisher(task);
}
