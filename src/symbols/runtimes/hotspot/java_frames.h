/* Frames in HotSpot's code, as they are when they have called another: whole, and of fixed shape.
 */
#pragma once

#include "symbols/runtimes/hotspot/scopes.h"

/* An interpreted frame's slots, below its frame pointer. Both machines have these alike. */
enum {
    SLOT_CALLER_SP = 1,
    SLOT_METHOD = 3,
    SLOT_BYTECODE = 8,
    INTERPRETER_SLOTS = 8,
};

struct java_frame {
    /* At most one is set: a stub has neither. `site` lasts until the next frame is read. */
    const struct location *interpreted;
    const struct compiled_site *site;
    struct frame_place caller;
    bool returns_to_native;
    bool rest_is_on_heap; /* a virtual thread gets its frames back only as it returns to them */
};

/*
 * Returns UNWIND_COMPLETE if the frame is sound. Its names may be set even if it is not.
 * `live_bytecode` is the register in which an interrupted interpreter keeps its place, or 0.
 */
enum unwind_end java_frame_read(struct vm *vm, const struct stack_origin *origin,
                                struct frame_place place, target_addr live_bytecode,
                                struct java_frame *frame);

/* Whether a call could return to `place`: its frame is sound, and so are the next few. */
bool java_frames_begin_at(struct vm *vm, const struct stack_origin *origin,
                          struct frame_place place);
