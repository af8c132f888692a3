/*
 * Machine code being written for a target. Each instruction is recorded with what a thread stopped
 * before it is doing in the program's own terms, so that the engine can always put it back there.
 */
#pragma once

#include "base/types.h"

#include <string.h>

enum {
    INSTRUCTION_MAX_SIZE = 15,
    CODE_MAX_SIZE = 2048,
    CODE_MAX_POINTS = 256
};

/* Where the program's stack pointer is. */
enum stack_state {
    STACK_INTACT,
    STACK_PUSHED,  /* in its register, but a moved call has pushed its return address */
    STACK_SAVED,   /* in the thread's agent block */
    STACK_SPILLED, /* in its register, with other registers set aside: see reload_spilled */
};

enum syscall_stage {
    STAGE_NONE,
    STAGE_BEFORE,   /* about to make a syscall that is not recorded yet */
    STAGE_RECORDED, /* its entry is recorded, but it has not run */
    STAGE_RAN,      /* it has run, but its exit is not recorded */
    STAGE_FINISHED, /* its exit is recorded */
    STAGE_PLAIN,    /* about to make a syscall without the agent */
};

/* In a wrapper: see sources/ptrace/sites/wrapping.h. From WRAP_RETURNED on, `original` is only the
 * stub's. */
enum wrap_stage {
    WRAP_NONE,
    WRAP_ENTERING,
    WRAP_POPPED,   /* the return address is off the stack, and the call is not made yet */
    WRAP_RETURNED, /* it has returned, and is neither counted nor recorded as ended */
    WRAP_FINISHED,
    WRAP_PUSHED, /* the return address is on the stack again */
};

struct code_point {
    target_addr address;
    target_addr original;      /* the program's instruction that runs next */
    target_addr plain_syscall; /* with a stage: a copy of the syscall that bypasses the agent */
    target_addr far_target;    /* if not 0, it is a breakpoint that stands for a jump there */
    uint8_t stack;             /* enum stack_state */
    uint8_t stage;             /* enum syscall_stage */
    uint8_t probes_done;       /* how many probe points at `original` have been recorded */
    bool is_hook;              /* xtrace's own work, so a fault here is not the program's */
    bool dispatch_is_off;      /* the code has let a syscall by, and may not have undone that */
    bool pushed_for_call;      /* a wrapper at a call has pushed the address after it */
    uint8_t wrap;              /* enum wrap_stage */
    bool is_inline;            /* in a hook that is written into the detour */
    uint32_t saved;            /* with that: what the thread's frame holds, in the port's terms */
    uint32_t wrapped;          /* with that: the number of the leaf function */
};

struct code_writer {
    target_addr base;
    struct code_point state; /* what holds before the next instruction */
    bool overflowed;
    bool marks_hooks; /* each hook that is written sets path_state.is_in_hook while it runs */
    size_t size, point_count;
    uint8_t bytes[CODE_MAX_SIZE];
    struct code_point points[CODE_MAX_POINTS];
};

static inline void code_start(struct code_writer *code, target_addr base)
{
    code->base = base;
    code->state = (struct code_point){0};
    code->overflowed = code->marks_hooks = false;
    code->size = code->point_count = 0;
}

static inline target_addr code_here(const struct code_writer *code)
{
    return code->base + code->size;
}

static inline void code_add(struct code_writer *code, const void *instruction, size_t size)
{
    if (code->size + size > CODE_MAX_SIZE || code->point_count == CODE_MAX_POINTS) {
        code->overflowed = true;
        return;
    }
    code->state.address = code_here(code);
    code->points[code->point_count++] = code->state;
    memcpy(code->bytes + code->size, instruction, size);
    code->size += size;
}
