/*
 * A call is timed by a site at the address it returns to, so the stack is never touched. Those
 * addresses are found as calls are made, and the agent has a table of the ones dealt with.
 */
#pragma once

#include "agent/layout.h"

struct task;

/*
 * Makes sure of a site there, if it is safe. Returns false if the call's end will not be seen at
 * all; a signal handler's is seen at sigreturn, with no site.
 */
bool returns_watch(struct task *task, target_addr address);

/* Makes a site at what is known to be a return address. Fails if the code cannot be read. */
bool returns_add_site(struct task *task, target_addr address);

/*
 * The first time, gives a jump to the return of each traced call in the function at `address`,
 * where that is harmless. A stop for each would cost more. The space must be able to take jumps.
 */
void returns_survey(struct task *task, target_addr address);

void returns_forget(struct task *task, struct address_range range);
