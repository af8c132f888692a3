/* Frames in HotSpot's code that have called another, and so are whole and of fixed shape. */
#pragma once

#include "arch/unwind.h"
#include "symbols/runtimes/hotspot/scopes.h"

/* An interpreted frame's slots, counted down from its frame pointer. */
enum {
    SLOT_CALLER_SP = 1,
    SLOT_METHOD = 3,
    MOST_SLOTS = 9,
};

/* The last is the place in the bytecode, and the one before it points to the locals. */
static inline size_t interpreter_slot_count(const struct abi *abi)
{
    return abi->unwind->has_link_register ? MOST_SLOTS : MOST_SLOTS - 1;
}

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

/* Adds the frame's methods to the walk. False if it has none. */
bool java_frame_add(struct runtime_walk *walk, const struct java_frame *frame);

/* Whether a call could return to `place`: its frame is sound, and so are the next few. */
bool java_frames_begin_at(struct vm *vm, const struct stack_origin *origin,
                          struct frame_place place);
