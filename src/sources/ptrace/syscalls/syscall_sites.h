/*
 * Catching every syscall where the kernel has no Syscall User Dispatch (dispatch.h).
 *
 * A thread may run with no syscall stops only while each syscall instruction that it can reach is a
 * site. So all of a module's get breakpoints as it is mapped (find/find_syscalls.h), and each
 * becomes a jump at its first hit. If any executable memory might hold one more, the space keeps to
 * syscall stops until its next exec.
 *
 * A space that keeps to stops and has other sites gets breakpoints as *tripwires*, on the syscalls
 * that use signal masks and actions. If the engine vanishes, they bring a thread to the standby
 * before it can block or take over the signal of a trap.
 *
 * On a port that has dispatch, none of this does anything.
 */
#pragma once

#include "base/types.h"

struct site;
struct syscall_rule;
struct task;

/* Before the agent is mapped. Returns false if that is no longer worth it. */
bool syscall_sites_consider(struct task *task);

/* At a safe point, after any scan of the modules: stages the sites that are missing. */
void syscall_sites_prepare(struct task *task);

/* Whether the task can make no syscall unseen. */
bool syscall_sites_let_run_free(const struct task *task);

/* The same, leaving aside what is about to be armed or taken out. */
bool syscall_sites_watch(const struct task *task);

/* At a syscall's entry stop, while it can still be cancelled; and once it has returned. */
void syscall_sites_check_call(struct task *task, const struct syscall_rule *rule,
                              const uint64_t *args);
void syscall_sites_after_call(struct task *task, int64_t result);

/* The task has hit this breakpoint. Returns whether it is a syscall's, and better left as one. */
bool syscall_sites_keep_trap(struct task *task, const struct site *site);
/* It has been sent on from the site at `address`. */
void syscall_sites_pass_trap(struct task *task, target_addr address);

/* The task has been taken out of a syscall's hooks. */
void syscall_sites_leave_gate(struct task *task);
