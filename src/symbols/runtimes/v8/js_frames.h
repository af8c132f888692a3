/*
 * What a frame's own slots tell. Every frame of V8 keeps a frame pointer, and below it either a
 * number for its type or, if it is a function's, a context, a closure and a count of arguments.
 * Code that is not optimised goes on with its bytecode, its place in that, and its feedback.
 */
#pragma once

#include "symbols/runtimes/v8/heap.h"

enum {
    SLOT_TYPE,
    SLOT_CLOSURE,
    SLOT_BYTECODE = 3,
    SLOT_OFFSET,
    SLOT_FEEDBACK,
    SLOT_COUNT,
};

struct js_frame {
    uint64_t slots[SLOT_COUNT]; /* 0 for those that have not been pushed */
    size_t count;
};

/* Returns UNWIND_COMPLETE if it could be read. */
enum unwind_end js_frame_read(struct js_frame *frame, const struct stack_origin *origin,
                              struct frame_place place);

/* Reads the closure of whatever looks like a frame, as closures are young and soon move. */
void js_frames_read_ahead(const struct js_heap *heap, const struct stack_origin *origin);

static inline bool js_frame_is_of_function(const struct js_frame *frame)
{
    return is_tagged(frame->slots[SLOT_TYPE]) && is_tagged(frame->slots[SLOT_CLOSURE]);
}

/* Any other frame that has made a call has a small, even number there. */
static inline bool js_frame_has_type(const struct js_frame *frame)
{
    uint64_t marker = frame->slots[SLOT_TYPE];
    return marker && !is_tagged(marker) && marker <= UINT8_MAX;
}

/* From the number that the interpreter keeps; negative if that lies outside `bytecode`. */
int32_t bytecode_offset_of(const struct js_heap *heap, const struct object *bytecode,
                           int64_t from_pointer);

/*
 * The location in the function that has this bytecode, or NULL. The frame only suggests functions,
 * as its closure may be long gone.
 */
const struct location *js_frame_location(const struct js_heap *heap, const struct js_frame *frame,
                                         const struct object *bytecode, int32_t offset);
