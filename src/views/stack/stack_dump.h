/*
 * Every thread's stack at one moment, from EVENT_SNAPSHOT, and who is waiting for whom.
 *
 * Initialise a dump, send it the snapshots, and finish it. It outlives the threads. A snapshot that
 * has no portrait gets one from its own registers and memory.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "model/event.h"
#include "sources/facts/portrait.h"

struct thread_stack {
    pid_t pid, tid;
    const char *comm;
    unsigned word_size;
    bool unstoppable;
    struct thread_portrait portrait;
    const struct thread_stack *holder; /* of its blocker; NULL if that is no thread in the dump */

    /* After stack_dump_group: the first of equal stacks heads a list of the others. */
    const struct thread_stack *next_alike;
    size_t alike_count; /* in the head, itself included; 0 in the others */
};

/* A goroutine, or the like. */
struct task_stack {
    pid_t pid;
    const struct runtime_task *task;   /* in a thread's portrait */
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
    /* A thread of each cycle: follow `holder` until it comes round again. */
    VEC(const struct thread_stack *) deadlocks;
};

void stack_dump_init(struct stack_dump *dump);
void stack_dump_deinit(struct stack_dump *dump);

/* Sorts the threads and finds what they wait for. Problems with files go to `notices`. */
void stack_dump_finish(struct stack_dump *dump, struct sink *notices);

void stack_dump_group(struct stack_dump *dump);

static inline const struct stack *task_frames(const struct task_stack *stack)
{
    return stack->thread ? &stack->thread->portrait.user : &stack->task->stack;
}

/* "sleeping" for S, and so on. */
const char *thread_state_name(char state);

/*
 * Among the frames of Python, Java or JavaScript, the C library's are shown by name alone, unless
 * --native is given. Its lines say little there, and take longer to read than all the rest.
 */
bool stack_is_brief(const struct stack *stack);
/* As location_source, but the result may last only until the next call. */
const struct source_frame *frame_source(const struct frame *frame, bool is_brief, size_t *count);
