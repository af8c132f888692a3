/* What live outputs remember of each running call, from its entry to its exit. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "decode/decode.h"
#include "views/live/call_stack.h"
#include "views/live/live.h"

struct open_call {
    struct decoded_call decoded;
    struct stack stack; /* under -k */
    const struct call *call;
    size_t written_early; /* bytes of the exit's arguments that came with the entry's */
    bool lacks_brace;     /* the last byte of the entry's arguments is yet to be written */
    bool had_company;     /* at its entry, other threads were traced too */
    bool is_launch;       /* the execve of the command, whose stack is xtrace's own */
    bool is_begun;        /* its entry has been written, though a filter has yet to judge it */
};

struct open_thread {
    VEC(struct open_call *) calls; /* by depth; reused */
    struct open_call *latest;      /* to be entered */
    const struct thread *thread;
    const char *mode; /* of its latest syscall: see abi_mode_name */
    uint64_t syscall_number;
    bool in_syscall;
    bool has_new_program; /* and its execve has yet to return */
};

struct open_calls {
    VEC(struct open_thread) threads; /* by index */
    struct map set_aside;            /* by call */
    unsigned frame_limit;            /* 0 keeps no stacks */
    struct call_stack_writer stacks;
    VEC(struct buffer) titles; /* by callee id */
};

void open_calls_init(struct open_calls *calls, const struct live_format *format);
void open_calls_deinit(struct open_calls *calls);

static inline struct open_thread *open_calls_thread(struct open_calls *calls,
                                                    const struct thread *thread)
{
    return vec_slot(&calls->threads, thread->index);
}

/* Where an output keeps the callee's name as it shows it. It is empty at first. */
static inline struct buffer *open_calls_title(struct open_calls *calls, const struct callee *callee)
{
    return vec_slot(&calls->titles, callee->id);
}

/* Each decodes its half of the call. */
struct open_call *open_calls_enter(struct open_calls *calls, const struct event *entry);
struct open_call *open_calls_exit(struct open_calls *calls, const struct event *exit);

/* Takes note of EVENT_THREAD_END and GOROUTINE_EVENTS, and ignores the rest. */
void open_calls_observe(struct open_calls *calls, const struct event *event);
