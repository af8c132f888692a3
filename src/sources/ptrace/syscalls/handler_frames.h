/*
 * The signal handlers that a thread is in, for a port of sources/ptrace/syscalls/syscall_sites.h.
 *
 * A handler returns to a trampoline that calls rt_sigreturn. Unwinders know it by its bytes, and
 * cancellation and exceptions go through them, so it can be no site. Instead a thread keeps to
 * syscall stops from a handler's entry until it returns, or is seen to have jumped out.
 *
 * If the engine vanishes, that return changes the mask unseen. So meanwhile the agent leaves every
 * syscall to a breakpoint, which would bring the thread to the standby.
 */
#pragma once

#include "base/types.h"

struct task;

struct handler_frames {
    bool are_known;
    bool is_agent_told; /* to leave syscalls alone */
    size_t count;
    target_addr frames[8]; /* outermost first; the outer ones stand for any more */
};

/* The task is at a handler's first instruction; or is about to call rt_sigreturn. */
void handler_frames_enter(struct task *task);
void handler_frames_return(struct task *task);

/* At a safe point: finds those of a task that is new to the agent, and drops those it has left. */
void handler_frames_update(struct task *task);

void handler_frames_on_resume(struct task *task);

/* For a task with a slot. */
bool handler_frames_may_exist(const struct task *task);
