/*
 * Getting out of the program's way, for a syscall that would not go as it does untraced.
 *
 * The call is cancelled at its entry. Between stops, the threads are parked and all that xtrace put
 * in is taken out. Then the call runs.
 */
#pragma once

#include "base/types.h"

#include <sys/types.h>

struct engine;
struct task;

/* What a task's call is waiting for. All zeroes is nothing. */
struct way_wanted {
    bool clear_memory;
    pid_t release; /* a thread, whose process is to be let go; or 0 */
};

/*
 * For one call that needs the process as the program left it. Afterwards all is armed again, unless
 * that has happened too often: the text is then the reason that the user is given.
 */
void give_way_for_call(struct task *task, const char *if_too_often);
/* The same, where it is xtrace's memory that is in the way. */
void give_way_in_memory(struct task *task);

/* A thread has one tracer, and `task` is about to give one to `traced`. That process is let go. */
void give_way_to_tracer(struct task *task, struct task *traced, const char *tracer);

/*
 * The kernel drops the fatal signal of a traced process that is the first of its pid namespace, so
 * that it faults again for ever. Such a process is let go, and then dies.
 */
void give_way_to_fatal_fault(struct task *task);

/*
 * LeakSanitizer traces its own process as that ends, and fails it if it cannot. Only its syscalls
 * give warning, so they are followed even if nothing else needs them.
 */
void give_way_on_exec(struct task *task);

/* Does what was asked for. Call it between stops. */
void give_way_now(struct engine *engine);

/* At the exit of each syscall that took stops. */
void give_way_after_call(struct task *task);
