/*
 * Waiting for ptrace stops. Each is queued when it is collected, and handled in that order.
 *
 * To wait for a signal's stop takes the signal away, so it would be lost if the engine died before
 * resuming the thread. Those stops are only looked at. The kernel then goes on showing them first,
 * and whatever is behind them must be asked for by name.
 */
#pragma once

#include "base/vec.h"

#include <poll.h>
#include <sys/types.h>

struct engine;
struct task;

struct stop {
    pid_t tid; /* 0 once it is superseded */
    int status;
    uint64_t time;
    /* The queue's `work` at the look before, and at the one that found this stop. */
    uint64_t work_before, work;
    bool holds_exit; /* an exit stop that lasts until it is handled; others end when collected */
};

struct stop_queue {
    VEC(struct stop) waiting;
    size_t next;
    VEC(struct stop) strays; /* of new tasks whose parent has not yet reported them */
    /* Time spent on other things than looking: a thread may have been stopped for any of it. */
    uint64_t work, work_at_look;
    /* The engine's own waits for a processor count as work. The descriptor is -1 if they do not. */
    int schedule_fd;
    uint64_t queued, queued_read_at;
    /* For a crowd of tasks: see collect_from_crowd. */
    pid_t recent[4];
    size_t next_recent;
    bool scan_owed;
    uint64_t next_scan;
    int child_signal_fd;
    uint64_t spins_from; /* until then, waiting for a stop sleeps at once */
};

static inline int stop_event(const struct stop *stop)
{
    return stop->status >> 16;
}

void stops_init(struct stop_queue *queue);
void stops_deinit(struct stop_queue *queue);

static inline bool stops_queued(const struct stop_queue *queue)
{
    return queue->next < queue->waiting.count;
}

/* Takes the next stop, looking for new ones if none is queued. Never blocks. */
bool stops_next(struct engine *engine, struct stop *stop);
/* Lets run a thread that may be waiting for this very processor. False where that does not pay. */
bool stops_yield(struct engine *engine);
/* Whether there are so many tasks that waiting for any of them is slow. */
bool stops_are_of_crowd(const struct engine *engine);
/* Queues the task's stop if it has one. In a crowd, it might otherwise be noticed only later. */
void stops_look_for(struct engine *engine, pid_t tid);

/* Looks for stops for a few microseconds. Sleeping and waking again would take longer. */
bool stops_spin(struct engine *engine);

/* Sleeps until a stop may be ready, `deadline`, or a waker. Returns whether a waker is ready. */
bool stops_sleep(struct engine *engine, uint64_t deadline, struct pollfd *wakers, size_t count);

/*
 * Blocks until `tid` stops, queueing the stops of others. Returns false, with the news left in the
 * queue, if the task is gone instead.
 */
bool stops_wait_for(struct engine *engine, pid_t tid, struct stop *stop);

/* Waits until `tid` has a stop in the queue, and leaves it there. Fails at the deadline. */
bool stops_await(struct engine *engine, pid_t tid, uint64_t deadline);

/* Blocks until a running task has a stop in the queue, interrupting it if need be. */
void stops_force(struct engine *engine, pid_t tid);

/* The signal that the task is stopped with, if any, is not to be delivered whatever happens. */
void stops_consume_signal(struct task *task);

void stop_release_exit(struct stop *stop);

/* Keeps the stop of an unknown task until stops_recall_stray names it. */
void stops_keep_stray(struct stop_queue *queue, const struct stop *stop);
void stops_recall_stray(struct stop_queue *queue, pid_t tid);

/* Lets go of those whose parent was killed before it could. Returns when to look again. */
uint64_t stops_expire_strays(struct engine *engine, uint64_t now);

/* What one stop costs a thread, apart from handling it: measured on a child of the engine's. */
uint64_t stops_measure_cost(struct engine *engine);
