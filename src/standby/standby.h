/*
 * The standby: code that waits in a target for the engine to vanish, and then undoes its work.
 *
 * It can be reached in two ways. A thunk stands in front of each signal handler, and of the actions
 * for the signals that xtrace's traps raise. A stub follows each syscall that runs with stops. A
 * live engine stops the thread first and moves it on, so if this code runs at all, there is none.
 *
 * Each thread that gets here *checks in*. The first one heals the code. It then gives the others a
 * moment to arrive, since a trap may be on its way to any of them, and puts back the program's own
 * actions. Detours and the agent stay mapped, so that a thread which is in them can finish.
 */
#pragma once

#include "agent/offsets.h"
#include "standby/action.h"

#include "standby_machine.h"

#define IN_TARGET(type, address) ((type *)(uintptr_t)(address))

/* Unnamed arguments are 0. */
#define SYSCALL(standby, name, ...) \
    machine_syscall(standby, __NR_##name, (const unsigned long[5]){__VA_ARGS__})

/* Brings back the program's own code and semaphores, and makes the agent's hooks do nothing. */
void heal(const struct standby *standby);

/* Only the last of those. */
void abandon_agent(const struct standby *standby);

/* Whether healing made that page of code fault for a moment. */
bool was_copied_back(const struct standby *standby, target_addr address);
bool is_xtraces_memory(const struct standby *standby, target_addr address);
bool has_far_jumps(const struct standby *standby);

/*
 * Returns the signals that were hidden from the kernel, which it has now blocked. If a signal has
 * brought the thread here, this moves the pc of its `context` out of any syscall of xtrace's.
 */
uint32_t check_in(struct standby *standby, machine_context *context, bool *was_in_sigaction);

/* Called by a hook of the agent's that finds itself abandoned. */
void standby_check_in(struct standby *standby);

/*
 * Called by a stub, with its number and its syscall's second and third arguments; or by `farewell`,
 * with an address in place of that number; or by `held`. Returns where to go on.
 */
uintptr_t standby_after_syscall(struct standby *standby, size_t stub, long result, uintptr_t second,
                                uintptr_t third);

/*
 * Called by a thunk. Returns the handler to go on to, or 0 to return from the signal. `context` is
 * NULL if the program called the thunk itself. It sets `stack` if the handler needs another.
 */
uintptr_t standby_on_signal(struct standby *standby, size_t thunk, int signal, siginfo_t *info,
                            machine_context *context, uintptr_t *stack);
