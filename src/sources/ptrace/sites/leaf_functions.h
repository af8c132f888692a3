/*
 * The functions of the C and C++ libraries that never call back into the program, unwind the stack
 * or look at their caller. Each has a number, which is the same throughout a trace.
 */
#pragma once

#include "base/types.h"

/* What would make a function do one of those things after all. */
enum leaf_condition {
    LEAF_ALLOCATES = 1 << 0, /* an allocator or a stream that the program supplies */
    LEAF_CANCELS = 1 << 1,   /* another thread, which may cancel this one */
    LEAF_USES_NEW = 1 << 2,  /* the program's own operator new, or a failure that goes unseen */
    LEAF_IS_OF_STRING =
        1 << 3, /* its own parts of std::string, or a length_error that goes unseen */
};

struct leaf_function {
    const char *name;
    uint16_t number;
    uint8_t conditions;
    bool is_instant; /* it only reads the thread's own data, so no call of it is slow */
};

/* In the order of their numbers. The instant ones are first. */
const struct leaf_function *leaf_functions(size_t *count);

/* `symbol` is interned. NULL if it is not one of them. */
const struct leaf_function *leaf_function_named(const char *symbol);
