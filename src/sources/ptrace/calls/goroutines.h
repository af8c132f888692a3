/*
 * Pairs the calls of Go functions by goroutine.
 *
 * A goroutine may leave its thread in the middle of a call and come back on another, and its stack
 * may move meanwhile. So a thread's open calls include those of the goroutine that it was last seen
 * to run. Once it is seen to run anything else they are set aside, and whichever thread next runs
 * that goroutine takes them up. Their time runs on throughout.
 */
#pragma once

#include "agent/go_convention.h"
#include "model/call.h"

struct space;
struct task;

/* Whether the code at `address` in the task is Go's, and keeps its goroutine in a register. */
bool goroutines_run_at(struct task *task, target_addr address);

/*
 * Call before the entry or the return of a Go function is handled. Calls with a frame below
 * `lowest_frame` have ended unseen.
 */
void goroutines_arrive(struct task *task, struct goroutine_place place, target_addr lowest_frame);
/* The same for a stopped task. */
void goroutines_arrive_at_stop(struct task *task, target_addr lowest_frame);

/* For other code, of which only the stack pointer tells whose it is. */
void goroutines_follow_stack(struct task *task, target_addr sp);

/* Once the cost of a stop has been charged. */
void goroutines_note_resume(struct task *task);

/* Ends every call that is set aside in the task's space, as the task's own. */
void goroutines_end_all(struct task *task, enum call_outcome outcome);
/* Forgets any that are left, with no event. */
void goroutines_deinit(struct space *space);
