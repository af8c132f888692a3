/*
 * One function of the target, decoded from its first instruction. This is how xtrace knows where
 * instructions begin before any thread has run them.
 */
#pragma once

#include "arch/cpu.h"
#include "base/vec.h"

struct task;

struct function_code {
    struct address_range range;
    VEC(struct instruction) instructions; /* up to the first that does not decode */
    uint8_t *is_branch_target;            /* a byte for each of the function's */
};

/* Leaves it empty, and ready to be used again. */
void function_code_deinit(struct function_code *function);

/* Of the function that holds `address`; all zeroes if they are unknown. */
struct address_range function_code_bounds(struct task *task, target_addr address);

/*
 * The function that holds `address`, with no instructions if its bounds are unknown. Valid until
 * another is asked for.
 */
const struct function_code *function_code_at(struct task *task, target_addr address);

/* The instruction that begins at `address`, or NULL. */
const struct instruction *function_code_find(const struct function_code *function,
                                             target_addr address);

/* Whether one of the function's own direct branches leads there. */
static inline bool function_code_branches_to(const struct function_code *function,
                                             target_addr address)
{
    return range_holds(function->range, address) &&
           function->is_branch_target[address - function->range.start];
}
