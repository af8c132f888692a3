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

/* For a hot site at a function's very end: the next function's entry becomes a breakpoint. */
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
