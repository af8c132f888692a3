/*
 * What a language's runtime must tell, so that its frames appear in every stack. Each runtime is
 * one folder here that defines a `struct runtime_type`, and one line in the list in runtimes.c.
 *
 * There are two shapes. If frames lie on the native stack, as those of generated code do, `step`
 * names each and leads to its caller. If they lie on the heap, as an interpreter's may, `finish`
 * puts them among the native frames that run them.
 *
 * A runtime reads the target only through an origin's `memory` and `heap`, which may be a core
 * file, and trusts none of it: every loop has a bound, and what makes no sense ends the stack as
 * UNWIND_TORN. For a version that it does not know, it calls object_file_complain and does nothing.
 */
#pragma once

#include "agent/fingerprint.h"
#include "symbols/address_space.h"
#include "symbols/unwind/stack.h"

/* The first member of a runtime's own state, which is of one process. */
struct runtime {
    const struct runtime_type *type;
    struct module module;   /* the one that `type` recognised */
    bool samples_need_stop; /* it may set this, on finding that copies of stacks will not do */
};

/* A walk up a native stack, at one frame. */
struct runtime_walk {
    const struct stack_origin *origin;
    struct frame_registers registers;
    bool at_return_address; /* false at the innermost frame, and at one that a signal interrupted */
    struct stack *stack;    /* the frames so far; none at the start of a walk */
    bool sp_is_loose;       /* a step sets it if the caller's sp may be higher than it says */
};

enum runtime_step {
    STEP_DECLINED, /* the frame is not the runtime's: nothing was added or changed */
    STEP_TAKEN,    /* the registers and `at_return_address` are now those of the caller */
    STEP_LAST,     /* the walk is over, and the stack's `end` says why */
};

/*
 * Adds a frame at the walk's pc and sp, so call it before changing them: once for each inlined
 * function, innermost first. With NULL it is named as native code. The result lasts until the next.
 */
struct frame *runtime_walk_add(struct runtime_walk *walk, const struct location *location);

/* What a runtime knows of a thread. Strings are interned; NULL or 0 stands for nothing known. */
struct thread_facts {
    const char *name;  /* whole, where the kernel keeps 15 bytes */
    const char *holds; /* a lock of the whole runtime: "the GIL" */
    uint64_t task_id;  /* of the task that it runs */
    struct {
        const char *kind;        /* for programs: "gil", "monitor" */
        const char *description; /* for people, after "waits for": "the GIL" */
        target_addr address;
        pid_t holder_id; /* as the process itself numbers its threads */
        bool has_timeout;
    } wait;
};

/* A stack that is no thread's. Strings are interned, or NULL. */
struct runtime_task {
    const char *kind; /* its JSON type: "goroutine", "asyncio_task" */
    uint64_t id;
    const char *name;
    const char *state;
    const char *wait_reason;
    uint64_t turn;   /* changes when it runs, if the runtime shows that */
    pid_t thread_id; /* that runs it now, as the process itself numbers its threads; or 0 */
    const struct location *creator; /* or NULL */
    struct stack stack;             /* of one that is running, its thread's is shown instead */
};

typedef VEC(struct runtime_task) runtime_task_list;

/* All but the first two may be NULL. */
struct runtime_type {
    /* Of its state, which starts as zeroes: the process may not have set the runtime up yet. */
    size_t size;
    /* Asked once for each file that any process maps, so it must be quick to say no. */
    bool (*is_in)(struct object_file *file);
    /* It has no threads of its own, such as a collector's, whose frames are all native. */
    bool covers_every_thread;
    /* Frees what the state holds, but not the state. */
    void (*deinit)(struct runtime *self);

    /* Asked at every frame, before the unwind tables. */
    enum runtime_step (*step)(struct runtime *self, struct runtime_walk *walk);
    /* Every frame has a location by now. It may add frames, mark machinery, and change `end`. */
    void (*finish)(struct runtime *self, const struct stack_origin *origin, struct stack *stack);

    /* Threads are about to be stopped: slow work can be done now. The origin has no registers. */
    void (*prepare)(struct runtime *self, const struct stack_origin *origin);
    /*
     * The thread is stopped, but will run again before its stack is walked. Whatever this reads
     * from the heap is kept, and later reads of it give the same. The thread waits, so be brief.
     */
    void (*read_ahead)(struct runtime *self, const struct stack_origin *origin);
    /* A copy of the stack is of no use without the heap of that moment, so stacks take a stop. */
    bool needs_stop;
    bool calls_need_stop; /* the same, but not for samples */
    /* With this, a call takes that stop only the first time that it has a given stack. */
    void (*find_chain)(struct runtime *self, const struct stack_origin *origin,
                       struct frame_chain *chain);

    /* `stack` is the thread's, as captured. Leaves alone what it does not know. */
    void (*describe_thread)(struct runtime *self, const struct stack_origin *origin,
                            const struct stack *stack, struct thread_facts *facts);
    /* Appends those of the origin's process. */
    void (*list_tasks)(struct runtime *self, const struct stack_origin *origin,
                       runtime_task_list *tasks);
};

/* The id by which the origin's process knows that thread. In a container it is not `tid`. */
pid_t runtime_thread_id(const struct stack_origin *origin);
