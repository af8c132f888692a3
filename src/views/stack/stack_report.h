/* A finished stack dump, for people, in gdb's style, or as JSON. */
#pragma once

#include "report/stream.h"
#include "views/stack/stack_dump.h"

struct stack_format {
    bool like_gdb;
    bool groups; /* threads with the same stack are shown once */
};

void stack_dump_write_text(struct stream *out, const struct stack_dump *dump);
void stack_dump_write_like_gdb(struct stream *out, const struct stack_dump *dump);
/* A `stack` record for each thread or group, and a `deadlock` record for each cycle. */
void stack_dump_write_json(struct stream *out, const struct stack_dump *dump, uint64_t start_time);

/* The frames alone, and why they end if that is early. */
void stack_write_frames_text(struct stream *out, const struct thread_stack *stack);
void stack_write_frames_json(struct buffer *text, const struct thread_stack *stack);
void stack_add_frames_json(struct buffer *text, const struct stack *stack);
