/*
 * The stack that -k shows under a call. It is named at the entry, while the code is still mapped.
 */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "model/event.h"
#include "symbols/unwind/stack.h"

/* Leaves it empty if the event has no registers. */
void call_stack_capture(struct stack *stack, const struct event *event, unsigned limit);

/* Start from {with_source}. It keeps the line of each location, as the same few recur. */
struct call_stack_writer {
    bool with_source;
    VEC(char *) lines; /* by location id */
};

void call_stack_writer_deinit(struct call_stack_writer *writer);

/* A line for each frame, as strace has it: " > /usr/bin/ls(main+0x2f) [0x4a1f]". */
void call_stack_write_text(struct buffer *out, struct call_stack_writer *writer,
                           const struct stack *stack);
/* An array of frames. */
void call_stack_write_json(struct buffer *out, const char *key, const struct stack *stack,
                           bool with_source);
