/*
 * Functions, as they were written: V8's SharedFunctionInfo. A *closure* is one evaluation of a
 * function, and is what a frame points to.
 */
#pragma once

#include "symbols/runtimes/v8/heap.h"

enum {
    FUNCTION_START = -1 /* a position, or a bytecode's offset */
};

/* A place in a script, and in optimised code also the call that it was inlined at. */
struct source_position {
    int32_t offset;   /* in characters, or FUNCTION_START */
    int32_t inlining; /* an index, or -1 */
};

struct source_position source_position_of(uint64_t packed);
/* From a table of them, the last that is at or before `code_offset`. */
struct source_position source_position_at(struct cursor entries, int64_t code_offset);

/* Its type is not a function's if there is none. */
struct object function_of_closure(const struct js_heap *heap, uint64_t closure);
/* Written in C++ or V8's own languages, with no script. */
bool function_is_builtin(const struct js_heap *heap, const struct object *function);
/* Untagged; 0 if it has none. */
target_addr function_bytecode(const struct js_heap *heap, const struct object *function);

/* Each is NULL if the function is damaged. */
const struct location *function_location(const struct js_heap *heap, const struct object *function,
                                         int32_t position, bool is_inlined);
const struct location *bytecode_location(const struct js_heap *heap, const struct object *function,
                                         const struct object *bytecode, int32_t offset);
