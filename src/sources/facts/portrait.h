/*
 * All that can be said of a thread at one moment: its stack, its name, and what keeps it waiting.
 * It has no need of the process afterwards.
 */
#pragma once

#include "host/scheduler.h"
#include "model/event.h"
#include "symbols/runtimes/runtime.h"

enum blocker_kind {
    BLOCKER_NONE,
    BLOCKER_MUTEX,
    BLOCKER_JOIN,    /* it waits for the holder to end */
    BLOCKER_RUNTIME, /* a lock of a language's runtime: see the portrait's facts */
};

struct blocker {
    enum blocker_kind kind;
    target_addr address;
    const struct location *variable; /* its `function` is NULL unless the mutex is in a named one */
    pid_t holder_id;                 /* as the process knows it; 0 if the lock does not say */
    bool has_timeout;
    bool is_certain; /* the stack confirms what the futex word suggests */
};

typedef VEC(const char *) kernel_frame_list;

struct thread_portrait {
    pid_t own_id; /* by which its process knows it */
    char state;
    const char *syscall; /* or NULL */
    struct stack user;
    struct thread_facts facts;
    struct blocker blocker;
    kernel_frame_list kernel_frames; /* interned names; empty where they are not readable */
    runtime_task_list tasks;         /* of its process, in the portrait of one thread only */
};

/* From an EVENT_SNAPSHOT alone. It has no kernel frames or tasks, and `own_id` is the tid. */
void portrait_init(struct thread_portrait *portrait, const struct event *snapshot);
void portrait_init_copy(struct thread_portrait *portrait, const struct thread_portrait *source);
void portrait_deinit(struct thread_portrait *portrait);

/* `heap` must show the process all in one state, which a snapshot's memory may not. */
void portrait_add_tasks(struct thread_portrait *portrait, const struct thread *thread,
                        const struct memory *heap);

/* Read it just before the thread is stopped, which takes it out of whatever it waits in. */
struct kernel_stack {
    struct blocked_call call;
    kernel_frame_list frames;
};

/* Reads the frames, but not the call. False if there are none. */
bool kernel_stack_read(struct kernel_stack *stack, pid_t tid);
/* Takes the frames over, if the snapshot found the thread in the same wait. */
void portrait_add_kernel_stack(struct thread_portrait *portrait, const struct event *snapshot,
                               struct kernel_stack *stack);
