/* The language runtimes in one process, as one. runtime.h says what each function means. */
#pragma once

#include "symbols/runtimes/runtime.h"

struct runtimes;
struct sink;

/* NULL if it has none. The space owns them, and they are valid until its modules change. */
const struct runtimes *runtimes_of(struct address_space *space);
void runtimes_destroy(struct runtimes *runtimes);

enum runtime_step runtimes_step(const struct runtimes *runtimes, struct runtime_walk *walk);
void runtimes_finish_stack(const struct runtimes *runtimes, const struct stack_origin *origin,
                           struct stack *stack);

/* These do nothing in a process that has no runtime. */
bool runtimes_stop_calls(struct address_space *space);
/* Whether some samples are worth a stop; and whether no copy of any thread's stack will do. */
bool runtimes_stop_samples(struct address_space *space);
bool runtimes_stop_every_thread(struct address_space *space);
bool runtimes_cover_every_thread(struct address_space *space);
bool runtimes_have_goroutines(struct address_space *space);
void runtimes_prepare(const struct stack_origin *origin);
void runtimes_read_ahead(const struct stack_origin *origin);
void runtimes_describe_thread(const struct stack_origin *origin, const struct stack *stack,
                              struct thread_facts *facts);
void runtimes_list_tasks(const struct stack_origin *origin, runtime_task_list *tasks);

/* Fails unless one chain holds all the frames that a copy of the thread's stack would lack. */
bool runtimes_find_chain(const struct stack_origin *origin, struct frame_chain *chain);

/* Sends a notice for whatever any runtime has complained of since the last call. */
void runtimes_report(struct sink *sink);
