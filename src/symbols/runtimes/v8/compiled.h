/*
 * Code that V8 has compiled. Instructions lie in a *stream* on the heap, whose header leads to a
 * Code object that describes them. A frame's closure may since have got other code, so it is the
 * pc that is looked up.
 */
#pragma once

#include "symbols/runtimes/v8/heap.h"

enum code_kind {
    CODE_STUB,
    CODE_REGULAR_EXPRESSION,
    CODE_BASELINE, /* its frame is like the interpreter's, and only that tells the function */
    CODE_OPTIMISED,
};

struct code_site {
    target_addr stream;
    uint64_t code_key;
    enum code_kind kind;
    /* Of baseline code. The offset is FUNCTION_START in the prologue, or if it is unknown. */
    uint64_t bytecode;
    int32_t bytecode_offset;
    bool is_in_prologue;
    /* Of optimised code: its functions, innermost first, and the last of them, untagged. */
    target_addr function;
    size_t count;
    const struct location *locations[];
};

/* NULL if `pc` is in no such code, or that is damaged. Valid until the next call. */
const struct code_site *code_site_at(const struct js_heap *heap, target_addr pc,
                                     bool is_return_address);
