/*
 * Turning a site into a jump, while other threads run.
 *
 * The jump's destination is chosen so that its bytes hold a breakpoint at every instruction
 * boundary that it covers. So no control-flow analysis is needed for safety, only for speed.
 */
#pragma once

#include "base/types.h"

struct task;

/*
 * Makes the instruction at `address` run in a detour with hooks, without a stop. If it lies inside
 * another jump, that one gives way and becomes a breakpoint. Fails, changing nothing, if no jump
 * fits.
 */
bool jumps_cover(struct task *task, target_addr address);

/* The same, with the jump at `start`, from where the code runs on to `address`. */
bool jumps_cover_from(struct task *task, target_addr start, target_addr address);

/*
 * For a site that lies too close before a call's return or the next function. That one gets a jump,
 * whose first bytes are also the last of this one's. So this one leads wherever they happen to say;
 * and to a second island if the other's first byte turns into a breakpoint, as under a uprobe.
 */
bool jumps_cover_leaning(struct task *task, target_addr address, bool is_hot);

/* Failing that, at a function's very end: the next function's entry becomes a breakpoint. */
bool jumps_cover_overlapping(struct task *task, target_addr address);

/* Gives the jump that covers the site at `address` a new detour, if it can. */
void jumps_renew(struct task *task, target_addr address);

/*
 * Whether a jump at `address` would cost nothing if it were never needed: it would lie inside its
 * function, over no other site and no target of a branch.
 */
bool jumps_would_be_harmless(struct task *task, target_addr address);

/* Makes breakpoints of all the sites under the jump that covers `address`, if one does. */
void jumps_dissolve(struct task *task, target_addr address);

/*
 * For an address that is being branched to, and stops the thread each time: moves the branches that
 * lead there into detours, which go straight on. Says whether there were any.
 */
bool jumps_move_branches(struct task *task, target_addr target);

/*
 * The same for the entry of a function, which lies under the jump of the one before: moves the
 * direct call that has just led there. Says whether it could.
 */
bool jumps_move_call(struct task *task, target_addr return_address, target_addr entry);
