/*
 * Walks a stack from a thread's registers and memory, or a copy of them. It needs no frame
 * pointers: the rule for each pc comes from unwind tables, and is cached in the address space.
 */
#pragma once

#include "arch/abi.h"
#include "base/memory.h"
#include "symbols/locate.h"

struct frame {
    target_addr pc;
    target_addr sp;         /* the stack pointer in this frame */
    bool is_return_address; /* false for the innermost frame, and one that a signal interrupted */
    bool is_signal_return;  /* the trampoline that a signal handler returns to */
};

enum unwind_end {
    UNWIND_COMPLETE,
    UNWIND_TOO_DEEP,   /* `frames` is full */
    UNWIND_UNREADABLE, /* the memory, or the part of it that was copied, ends here */
    UNWIND_NO_RULE,    /* neither unwind tables nor a frame pointer lead on */
    UNWIND_CORRUPT,    /* the next frame is not further up the stack */
};

/* Fills `frames`, innermost first, and returns how many there are. `end` may be NULL. */
size_t unwind(struct address_space *space, const struct abi *abi,
              const struct frame_registers *registers, const struct memory *memory,
              struct frame *frames, size_t capacity, enum unwind_end *end);

/* Why a stack is cut short, as a phrase; NULL for UNWIND_COMPLETE. */
const char *unwind_end_reason(enum unwind_end end);

static inline const struct location *locate_frame(struct address_space *space,
                                                  const struct frame *frame)
{
    return frame->is_return_address ? locate_return(space, frame->pc)
                                    : locate_code(space, frame->pc);
}
