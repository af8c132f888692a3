#include "sources/ptrace/control/forced_signals.h"

#include "host/procfs.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/standby/standby_actions.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/task.h"

#include <errno.h>
#include <sys/ptrace.h>

uint64_t signal_mask_get(pid_t tid)
{
    uint64_t blocked = 0;
    ptrace(PTRACE_GETSIGMASK, tid, (void *)sizeof blocked, &blocked);
    return blocked;
}

void signal_mask_set(const struct task *task, uint64_t blocked)
{
    if (task_owns_its_id(task))
        ptrace(PTRACE_SETSIGMASK, task->thread.tid, (void *)sizeof blocked, &blocked);
}

void forced_keep_mask(struct task *task, uint64_t blocked)
{
    task->blocked = blocked;
    if (task->slot)
        AGENT_BLOCK_WRITE(task, blocked, &task->blocked);
}

void forced_note_mask(struct task *task)
{
    uint64_t blocked = signal_mask_get(task->thread.tid);
    if ((blocked & FORCED_SIGNALS) && standby_of(task) && task->standby.record) {
        hidden_set(task, hidden_signals(task) | (blocked & FORCED_SIGNALS));
        blocked &= ~FORCED_SIGNALS;
        signal_mask_set(task, blocked);
    }
    forced_keep_mask(task, blocked);
}

bool forced_is_blocked(struct task *task, int signal)
{
    if (task->slot)
        AGENT_BLOCK_READ(task, blocked, &task->blocked);
    return task->blocked & SIGNAL_BIT(signal);
}

uint64_t action_word(const struct task *task, const struct kernel_sigaction *action, size_t index)
{
    size_t size = task->thread.abi->word_size;
    uint64_t word = 0;
    memcpy(&word, action->bytes + index * size, size);
    return word;
}

void action_set_word(const struct task *task, struct kernel_sigaction *action, size_t index,
                     uint64_t word)
{
    size_t size = task->thread.abi->word_size;
    memcpy(action->bytes + index * size, &word, size);
}

uint64_t forced_handler(const struct task *task, int signal)
{
    return action_word(task, &task->process->forced.by_signal[signal], ACTION_HANDLER);
}

enum {
    NEW_ACTION_ARG = 1,
    OLD_ACTION_ARG = 2
};

static int64_t remote_sigaction(struct task *task, int signal, unsigned which,
                                struct kernel_sigaction *action)
{
    return remote_syscall(task, &(struct remote_syscall){
                                    .name = "rt_sigaction",
                                    .args = {(uint64_t)signal, 0, 0, sizeof(uint64_t)},
                                    .data = action,
                                    .data_size = sizeof *action,
                                    .data_arg = which,
                                });
}

bool forced_learn_actions(struct task *task, const char **problem)
{
    struct forced_actions *forced = &task->process->forced;
    if (forced->known)
        return true;
    CLEANUP(buffer_deinit) struct buffer status = {0};
    *problem = "it has ended";
    if (!procfs_read(task->thread.tid, "status", &status))
        return false;
    *problem = "it uses a shadow stack";
    if (!forced->has_no_handlers && task_cpu(task)->has_shadow_stack(task->thread.tid))
        return false;

    uint64_t changed = procfs_number(&status, "SigCgt", 16) | procfs_number(&status, "SigIgn", 16);
    const struct standby_link *link = standby_mapped_in(task->space);
    memset(forced->by_signal, 0, sizeof forced->by_signal);
    for (int signal = 1; signal <= SIGSYS; signal++) {
        if (!(changed & FORCED_SIGNALS & SIGNAL_BIT(signal)))
            continue;
        int64_t result = remote_sigaction(task, signal, OLD_ACTION_ARG, &forced->by_signal[signal]);
        if (link)
            standby_take_thunk_out(task, link, &forced->by_signal[signal]);
        /* Only the agent can fault, and it is never installed where that call fails. */
        if (result < 0 && (signal == SIGTRAP || result != -EACCES)) {
            *problem = remote_failure(result);
            return false;
        }
    }
    forced->known = true;
    return true;
}

void forced_clear_handlers(struct task *task)
{
    struct forced_actions *forced = &task->process->forced;
    /* Without sites, nothing has kept them up to date. */
    struct forced_actions cleared = {.known = forced->known && task->space->sites,
                                     .has_no_handlers = true};
    /* That word is the same, 1, for whatever ABI the task runs next. */
    for (int signal = 1; signal <= SIGSYS; signal++)
        if (forced_handler(task, signal) == (uintptr_t)SIG_IGN)
            action_set_word(task, &cleared.by_signal[signal], ACTION_HANDLER, (uintptr_t)SIG_IGN);
    *forced = cleared;
}

bool forced_can_repair(struct task *task)
{
    if (!forced_handler(task, SIGTRAP) &&
        !(task->slot && (forced_handler(task, SIGSYS) || forced_handler(task, SIGSEGV))))
        return true;
    return REMOTE_SYSCALL(task, "rt_sigaction", SIGTRAP, 0, 0, sizeof(uint64_t)) != -EACCES;
}

void forced_action_changed(struct task *task, int signal, const struct kernel_sigaction *action)
{
    task->process->forced.by_signal[signal] = *action;
}

void forced_note_delivery(struct task *task, int signal)
{
    struct forced_actions *forced = &task->process->forced;
    if (!signal_is_forced(signal) ||
        !(action_word(task, &forced->by_signal[signal], ACTION_FLAGS) & SA_RESETHAND))
        return;
    action_set_word(task, &forced->by_signal[signal], ACTION_HANDLER, (uintptr_t)SIG_DFL);
    /* The kernel does not reset a thunk. */
    if (forced->is_fronted)
        forced_restore_action(task, signal);
}

void forced_restore_action(struct task *task, int signal)
{
    const struct forced_actions *forced = &task->process->forced;
    struct kernel_sigaction action = forced->by_signal[signal];
    if (forced->is_fronted && forced->dying_of != signal)
        standby_put_thunk_in(task, signal, &action);
    int64_t result = remote_sigaction(task, signal, NEW_ACTION_ARG, &action);
    if (result < 0 && result != -ESRCH)
        task_notice(task, "a probe reset its handler for SIG%s, which cannot be put back: %s",
                    sigabbrev_np(signal), remote_failure(result));
}

void forced_repair(struct task *task, int signal)
{
    bool blocked = forced_is_blocked(task, signal);
    if (blocked)
        signal_mask_set(task, signal_mask_get(task->thread.tid) | SIGNAL_BIT(signal));
    uint64_t handler = forced_handler(task, signal);
    if (task->process->forced.is_fronted
            ? blocked
            : handler == (uintptr_t)SIG_IGN || (blocked && handler != (uintptr_t)SIG_DFL))
        forced_restore_action(task, signal);
}

bool forced_hold_blockers(struct task *task, int signal)
{
    if (!signal_is_forced(signal) || forced_handler(task, signal) == (uintptr_t)SIG_DFL)
        return false;
    vec_for_each (member, &task->space->tasks) {
        struct task *other = *member;
        if (other->process == task->process && task_is_resumed(other) &&
            other->syscall.phase != SYSCALL_INSIDE && forced_is_blocked(other, signal))
            stops_force(task->engine, other->thread.tid);
    }
    return true;
}

bool forced_is_pending(struct task *task)
{
    siginfo_t queued[16];
    struct __ptrace_peeksiginfo_args window = {.nr = COUNT_OF(queued)};
    for (long count; (count = ptrace(PTRACE_PEEKSIGINFO, task->thread.tid, &window, queued)) > 0;) {
        for (long i = 0; i < count; i++)
            if (signal_is_forced(queued[i].si_signo) &&
                !(signal_mask_get(task->thread.tid) & SIGNAL_BIT(queued[i].si_signo)))
                return true;
        window.off += (uint64_t)count;
    }
    return false;
}

bool signal_is_pending(const struct task *task)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    procfs_read(task->thread.tid, "status", &status);
    return (procfs_number(&status, "SigPnd", 16) | procfs_number(&status, "ShdPnd", 16)) &
           ~procfs_number(&status, "SigBlk", 16);
}

uint64_t signals_caught(const struct task *task)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    procfs_read(task->thread.tid, "status", &status);
    return procfs_number(&status, "SigCgt", 16);
}

bool signal_read_action(struct task *task, int signal, struct kernel_sigaction *action)
{
    return remote_sigaction(task, signal, OLD_ACTION_ARG, action) == 0;
}
