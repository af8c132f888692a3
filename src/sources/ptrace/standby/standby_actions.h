/*
 * A process is *fronted* while the kernel has one of the standby's thunks in place of each of its
 * signal handlers, and of whatever it asked for the forced signals. The program sees only its own
 * actions, and a live engine sends each signal past the thunk.
 */
#pragma once

#include "sources/ptrace/control/forced_signals.h"

struct remote_syscall;
struct standby_link;
struct syscall_rule;

/* Each says whether it changed the action. */
bool standby_put_thunk_in(struct task *task, int signal, struct kernel_sigaction *action);
bool standby_take_thunk_out(const struct task *task, const struct standby_link *link,
                            struct kernel_sigaction *action);

/* Makes the call `first`, which must succeed, and fronts the process in the same stop if it can. */
bool standby_actions_front_after(struct task *task, const struct remote_syscall *first);

/* At a safe point: fronts the process, or steps aside, as the last stops have asked. */
void standby_actions_update(struct task *task);

/* At a safe point. Returns false if some thunk may remain. */
bool standby_actions_restore(struct task *task);

/*
 * Whether the thunks must go before this syscall can run. If so, they will at the next stop.
 * `confines` says that it installs a filter which might forbid taking them out later.
 */
bool standby_actions_must_yield(struct task *task, const struct syscall_rule *rule, bool confines);
/* Whether that is so for a reason other than a filter. */
bool standby_actions_stand_aside_for(const struct task *task, const struct syscall_rule *rule);

/*
 * At the delivery of the program's own signal. Returns true if it has been queued again, to come
 * when the program would have had it; and clears `signal_to_send` if the program ignores it.
 */
bool standby_withholds(struct task *task, const siginfo_t *info);

/* The kernel has built a signal's frame. This makes all as it would have been with no thunk. */
void standby_enter_handler(struct task *task);
