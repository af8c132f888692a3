/* A copy of the top of a stack, as memory. */
#pragma once

#include "base/cursor.h"
#include "base/memory.h"

struct stack_copy {
    struct memory memory;
    target_addr base;
    struct cursor bytes;
    const struct memory *heap; /* as it was at the same moment, or NULL */
    struct cursor chain;       /* see struct stack_origin */
};

struct stack_copy stack_copy_of(target_addr base, struct cursor bytes);

/* NULL if it is memory of another kind. */
const struct stack_copy *stack_copy_behind(const struct memory *memory);
