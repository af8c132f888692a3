#include "sources/ptrace/syscalls/restarts.h"

#include "sources/ptrace/control/retreat.h"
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

/* An exit stop takes the place of the one that the engine asked for. */
static bool is_stopped_on_purpose(const struct task *task)
{
    return !stop_is_syscall(&task->stop) || task->park_wanted || task->restop_requested;
}

/* Any other call may have a reason of its own for EINTR. A close is over, whatever it returns. */
static bool may_rerun(struct task *task)
{
    const struct syscall_rule *rule = task->syscall.rule;
    return rule->role >= ROLE_WAIT_MILLISECONDS ||
           (rule->role == ROLE_NONE && !syscall_is_named(rule, "close") &&
            (is_stopped_on_purpose(task) || signal_is_pending(task)));
}

/* The kernel goes on with a sleep by a syscall that the program never makes, and may forbid. */
static bool is_sleep_cut_off(struct task *task, int64_t result)
{
    const struct syscall_state *state = &task->syscall;
    if (result != -ERESTART_RESTARTBLOCK || state->rule->role == ROLE_RESTART)
        return false;
    seccomp_refresh(task);
    return seccomp_is_stricter(task) &&
           !seccomp_allows(task, abi_syscall_number(state->rule->abi, "restart_syscall"),
                           state->args, task_pc(task) - task_cpu(task)->syscall_size);
}

static bool await_rerun(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    if (task->park_wanted || task->restop_requested ||
        state->signals_seen != task->process->signals_seen)
        state->causeless_interruptions = 0;
    state->signals_seen = task->process->signals_seen;
    /* Any other stop is a cause in itself, or finds a call that has not run again yet. */
    state->causeless_interruptions += stop_is_syscall(&task->stop);
    if (task->group_stopped || state->causeless_interruptions > CAUSELESS_INTERRUPTION_LIMIT)
        return false;
    timeout_begin_reruns(task);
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
    return !task->group_stopped && (state->remainder == REMAINDER_OWED ||
                                    remainder_exists(task, done, is_stopped_on_purpose(task)));
}

/* Says whether xtrace's memory was in the call's way, and if so is about to go. */
static bool make_room(struct task *task, int64_t result)
{
    if (memory_is_crowded_out(task, result))
        give_way_in_memory(task);
    else if (memory_has_too_many_mappings(task, result))
        retreat_begin(task, REACH_NOTHING,
                      "it needs all the mappings that vm.max_map_count allows");
    else
        return false;
    return true;
}

static int64_t retry(struct task *task)
{
    uint64_t *word = task_edit_registers(task)->word;
    word[task_cpu(task)->syscall_result] = (uint64_t)-ERESTARTNOINTR;
    word[task_cpu(task)->syscall_active] = task->syscall.rule->number;
    return -ERESTARTNOINTR;
}

/* May change `result` to what the call counts as having been interrupted with. */
static bool will_go_on(struct task *task, int64_t *result)
{
    const struct syscall_state *state = &task->syscall;
    if (state->rule->role == ROLE_SIGRETURN || state->remainder == REMAINDER_SETTLED)
        return false;
    if (make_room(task, *result))
        *result = retry(task);
    if (*result > 0)
        return await_remainder(task, *result);
    if (*result == -EINTR)
        return may_rerun(task) && await_rerun(task);
    if (is_sleep_cut_off(task, *result) && await_rerun(task)) {
        *result = -EINTR;
        return true;
    }
    return syscall_is_restarting(*result);
}

bool restart_await(struct task *task, int64_t result)
{
    struct syscall_state *state = &task->syscall;
    bool goes_on = will_go_on(task, &result);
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

/*
 * A handler ends a terminal's read only if it lacks SA_RESTART, but ends the finisher's wait in any
 * case. With no engine to tell which one ran, that can be put right only if they all agree.
 */
static bool fit_wait_to_handlers(struct task *task, struct finisher_step *wait)
{
    /* Those for faults, and the C library's own two, are not for signals that come in a wait. */
    uint64_t caught = signals_caught(task) & ~(FORCED_SIGNALS | SIGNAL_BIT(32) | SIGNAL_BIT(33));
    bool some_restart = false;
    bool some_interrupt = false;
    for (; caught; caught &= caught - 1) {
        struct kernel_sigaction action = {0};
        if (!task->at_safe_point || !signal_read_action(task, __builtin_ctzll(caught) + 1, &action))
            return false;
        *(action_word(task, &action, ACTION_FLAGS) & SA_RESTART ? &some_restart : &some_interrupt) =
            true;
    }
    if (some_restart)
        wait->goes_on = GO_ON_UNLESS_ZERO;
    return !(some_restart && some_interrupt);
}

static bool send_to_finisher(struct task *task, bool is_leaving)
{
    struct syscall_state *state = &task->syscall;
    struct finisher_plan plan = {0};
    scratch_init(&plan.scratch, task);
    state->is_timed_by_terminal =
        state->interruption < 0 && remainder_plan_terminal(task, state->is_ready, &plan);
    if (state->is_timed_by_terminal)
        return (!is_leaving || state->is_ready || fit_wait_to_handlers(task, plan.steps)) &&
               finisher_enter(task, &plan);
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
