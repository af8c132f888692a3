/*
 * Breakpoints, syscall dispatch and faults in the agent reach the engine as signals that the kernel
 * forces on the thread. If the program had blocked or ignored that signal, the kernel unblocks it
 * and resets its handler, and leaves no trace of either. So, in a space with sites, the engine
 * follows every thread's mask and these signals' actions, and puts them back after each such stop.
 *
 * Under a standby there is seldom anything to put back, as these signals are then neither blocked
 * (standby_threads.h) nor ignored (standby_actions.h).
 */
#pragma once

#include "standby/layout.h"

#include <signal.h>

struct task;

#define FORCED_SIGNALS \
    (SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS))

/* As rt_sigaction takes it in the task's ABI: the handler, then the flags, then the rest. */
struct kernel_sigaction {
    uint8_t bytes[32];
};

enum {
    ACTION_HANDLER,
    ACTION_FLAGS,
    ACTION_EDITED_WORDS, /* those two are all that xtrace changes */
};

uint64_t action_word(const struct task *task, const struct kernel_sigaction *action, size_t index);
void action_set_word(const struct task *task, struct kernel_sigaction *action, size_t index,
                     uint64_t word);

struct forced_actions {
    bool known;
    struct kernel_sigaction by_signal[SIGSYS + 1]; /* as the program set them */
    bool has_no_handlers; /* for any signal: it has not run since they were cleared */

    /* See standby_actions.h. */
    bool is_fronted, fronting_is_checked, yields;
    int dying_of;
};

static inline bool signal_is_forced(int signal)
{
    return signal > 0 && signal <= SIGSYS && (FORCED_SIGNALS & SIGNAL_BIT(signal));
}

static inline bool signal_was_sent(const siginfo_t *info)
{
    return !signal_was_forced(info->si_signo, info->si_code);
}

/* Whether a signal that it has not blocked is waiting for it. */
bool signal_is_pending(const struct task *task);
/* Those that have a handler, or a thunk. */
uint64_t signals_caught(const struct task *task);
/* As the kernel has it. The task is at a safe point. */
bool signal_read_action(struct task *task, int signal, struct kernel_sigaction *action);

uint64_t signal_mask_get(pid_t tid);
void signal_mask_set(const struct task *task, uint64_t blocked);

/* Notes the task's mask, which the program may have changed, and hides what a standby needs. */
void forced_note_mask(struct task *task);
/* These two are about the mask that the kernel has. */
void forced_keep_mask(struct task *task, uint64_t blocked);
bool forced_is_blocked(struct task *task, int signal);

/*
 * Reads the actions, unless known. Fails, saying why, if they could not be put back after a trap.
 */
bool forced_learn_actions(struct task *task, const char **problem);

/* An exec or a clone has reset the handlers. The task is still in the space that it came from. */
void forced_clear_handlers(struct task *task);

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
 * handler. Returns whether it has a handler, so that no thread may be resumed until the kernel has
 * acted.
 */
bool forced_hold_blockers(struct task *task, int signal);

/* Whether a forced signal is queued for a task that stopped for another reason. */
bool forced_is_pending(struct task *task);
