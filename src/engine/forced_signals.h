/*
 * Breakpoints, syscall dispatch and faults in the agent reach the engine as signals that the kernel
 * forces on the thread. If the program had blocked or ignored that signal, the kernel unblocks it
 * and resets its handler, and leaves no trace of either. So, in a space with sites, the engine
 * follows every thread's mask and these signals' actions, and puts them back after each such stop.
 */
#pragma once

#include "base/types.h"

#include <signal.h>

struct task;

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))
#define FORCED_SIGNALS \
    (SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS))

/* As rt_sigaction takes it in the task's ABI: the handler, then the flags, then the rest. */
struct kernel_sigaction {
    uint8_t bytes[32];
};

struct forced_actions {
    bool known;
    struct kernel_sigaction by_signal[SIGSYS + 1];
};

static inline bool signal_is_forced(int signal)
{
    return signal > 0 && signal <= SIGSYS && (FORCED_SIGNALS & SIGNAL_BIT(signal));
}

uint64_t signal_mask_get(pid_t tid);
void signal_mask_set(pid_t tid, uint64_t blocked);

/* Notes the task's mask, which the program may have changed. */
void forced_note_mask(struct task *task);
bool forced_is_blocked(struct task *task, int signal);

/*
 * Reads the actions, unless known. Fails, saying why, if they could not be put back after a trap.
 */
bool forced_learn_actions(struct task *task, const char **problem);

/* False if a seccomp filter now forbids putting back an action that is not the default. */
bool forced_can_repair(struct task *task);

/* The program has set this signal's action; or it is being delivered, which may reset it. */
void forced_action_changed(struct task *task, int signal, const struct kernel_sigaction *action);
void forced_note_delivery(struct task *task, int signal);

/* Undoes what forcing `signal` on the task did. */
void forced_repair(struct task *task, int signal);

/* The handler that the program set: SIG_DFL, SIG_IGN or an address. */
uint64_t forced_handler(const struct task *task, int signal);
void forced_restore_action(struct task *task, int signal);

/*
 * Before the program's own signal is delivered: stops the threads whose next trap would reset its
 * handler, and keeps any other from blocking it without a stop. Returns whether it has a handler,
 * so that no thread may be resumed until the kernel has acted.
 */
bool forced_hold_blockers(struct task *task, int signal);

/* Whether a forced signal is queued for a task that stopped for another reason. */
bool forced_is_pending(struct task *task);
