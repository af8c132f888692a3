/*
 * Go's own calling convention, from Go 1.17 on x86-64 and 1.18 on aarch64. A register holds the
 * running goroutine's record, which begins with the bounds of its stack.
 */
#pragma once

#include "base/types.h"
#include "port.h"

/* In assembly the register may hold anything, so believe these only if the stack pointer fits. */
struct goroutine_place {
    target_addr id;
    target_addr stack_low, stack_high;
};

/* Registers are DWARF numbers. */
static inline unsigned go_argument_register(size_t index)
{
    return GO_ARGUMENT_REGISTERS >> 4 * index & 0xf;
}

static inline void go_arguments(const uint64_t *registers, uint64_t *integers)
{
    for (size_t i = 0; i < CALL_INTEGER_WORDS; i++)
        integers[i] = registers[go_argument_register(i)];
}
