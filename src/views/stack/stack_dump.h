/*
 * Every thread's stack at one moment, from EVENT_SNAPSHOT, and who is waiting for whom.
 *
 * Initialise a dump, send it the snapshots, and finish it. It outlives the threads.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "model/event.h"
#include "symbols/runtimes/runtime.h"

enum blocker_kind {
    BLOCKER_NONE,
    BLOCKER_MUTEX,
    BLOCKER_JOIN,    /* it waits for `holder` to end */
    BLOCKER_RUNTIME, /* a lock of a language's runtime: see the thread's facts */
};

/* What keeps a thread waiting. */
struct blocker {
    enum blocker_kind kind;
    target_addr address;
    const struct location *variable; /* its `function` is NULL unless the mutex is in a named one */
    pid_t holder_id;                 /* as the process knows it; 0 if the mutex does not say */
    const struct thread_stack *holder; /* NULL if that is no thread in the dump */
    bool has_timeout;
    bool is_certain; /* the stack confirms what the futex word suggests */
};

typedef VEC(const char *) kernel_frame_list;

struct thread_stack {
    pid_t pid, tid;
    const char *comm;
    unsigned word_size;
    char state;
    bool unstoppable;
    const char *syscall; /* or NULL */
    struct blocker blocker;
    struct stack user;
    struct thread_facts facts;
    kernel_frame_list kernel_frames; /* interned names; empty where they are not readable */

    /* After stack_dump_group: the first of equal stacks heads a list of the others. */
    const struct thread_stack *next_alike;
    size_t alike_count; /* in the head, itself included; 0 in the others */
};

/* A goroutine, or the like. */
struct task_stack {
    pid_t pid;
    struct runtime_task task;
    const struct thread_stack *thread; /* that was running it, or NULL */
    /* As in a thread's. */
    const struct task_stack *next_alike;
    size_t alike_count;
};

struct stack_dump {
    struct sink sink;
    uint64_t time;
    VEC(struct thread_stack) threads;
    VEC(struct task_stack) tasks;
    /* A thread of each cycle: follow blocker.holder until it comes round again. */
    VEC(const struct thread_stack *) deadlocks;

    struct map kernel_frames; /* by tid, until the snapshot arrives */
    struct map processes;     /* a set of those whose tasks have been listed */
    bool is_live;             /* they run on after their snapshots */
};

void stack_dump_init(struct stack_dump *dump);
void stack_dump_deinit(struct stack_dump *dump);

/* Call just before the thread is stopped, which takes it out of whatever it waits in. */
void stack_dump_read_kernel_stack(struct stack_dump *dump, pid_t tid);

/* Sorts the threads and finds what they wait for. Problems with files go to `notices`. */
void stack_dump_finish(struct stack_dump *dump, struct sink *notices);

void stack_dump_group(struct stack_dump *dump);

static inline const struct stack *task_frames(const struct task_stack *stack)
{
    return stack->thread ? &stack->thread->user : &stack->task.stack;
}

/* "sleeping" for S, and so on. */
const char *thread_state_name(char state);
