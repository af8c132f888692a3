/*
 * A captured stack: the frames of one thread at one moment, each named in the language that it was
 * written in. It outlives the thread, as its locations last until exit.
 */
#pragma once

#include "arch/abi.h"
#include "base/cursor.h"
#include "base/memory.h"
#include "base/vec.h"
#include "symbols/locate.h"

#include <sys/types.h>

struct event;
struct thread;

struct frame {
    const struct location *location;
    /* A frame that lies on the heap has the pc and sp of the native frame that runs it, or 0. */
    target_addr pc;
    target_addr sp;
    bool is_return_address; /* false for the innermost frame, and one that a signal interrupted */
    bool is_signal_return;  /* the trampoline that a signal handler returns to */
    bool is_machinery;      /* a runtime's own, which a language's frames stand for */
};

enum unwind_end {
    UNWIND_COMPLETE,
    UNWIND_TOO_DEEP,   /* there are more frames than were asked for */
    UNWIND_UNREADABLE, /* the memory, or the part of it that was copied, ends here */
    UNWIND_NO_RULE,    /* neither unwind tables nor a frame pointer lead on */
    UNWIND_CORRUPT,    /* the next frame is not further up the stack, or has been wiped */
    UNWIND_TORN,       /* a runtime's frames were changing, or are damaged */
};

/* All zeroes is an empty one. */
struct stack {
    VEC(struct frame) frames; /* innermost first */
    enum unwind_end end;
    bool waits_for_lock; /* one of a runtime's own, whose frames may have been folded away */
};

/* What a stack is read from. */
struct stack_origin {
    struct address_space *space;
    const struct abi *abi;
    pid_t pid, tid; /* the second is 0 for a stack that is on no thread */
    const struct frame_registers *registers;
    const struct memory *memory; /* the thread's stack at least, as it was at that moment */
    const struct memory *heap;   /* the whole process */
    bool is_late;                /* the thread has run on since, and `heap` shows it as it is now */
    bool is_cpu_sample;          /* any other moment at which the thread runs would do as well */
    target_addr futex;           /* the word that the thread sleeps on, if that is known */
    /* The 64-bit return addresses that the kernel found by frame pointers, or none. */
    struct cursor chain;
};

/* For `memory` that is the whole process. */
struct stack_origin stack_origin_of(const struct thread *thread,
                                    const struct frame_registers *registers,
                                    const struct memory *memory);

/* For an event that has registers and memory. */
struct stack_origin stack_origin_at(const struct event *event);

void stack_deinit(struct stack *stack);

/* Replaces the frames, with at most `limit`. */
void stack_capture(struct stack *stack, const struct stack_origin *origin, size_t limit);
/* The same for an event's thread. With nothing to go by, it is empty and UNWIND_UNREADABLE. */
void stack_capture_at(struct stack *stack, const struct event *event, size_t limit);
/* For an EVENT_SNAPSHOT, as if all code were native. */
void stack_capture_native(struct stack *stack, const struct event *snapshot, size_t limit);

/* For --native: from now on, machinery stays in every stack. */
void stacks_keep_machinery(void);

/* Why a stack is cut short, as a phrase; NULL for UNWIND_COMPLETE. */
const char *unwind_end_reason(enum unwind_end end);
