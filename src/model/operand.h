/* Evaluating a USDT argument. The engine and the agent share this, and each does its own load. */
#pragma once

#include "model/point.h"

/* The value itself, or its address if `in_memory`. `registers` is by DWARF number. */
static inline uint64_t operand_locate(const struct probe_operand *operand,
                                      const uint64_t *registers, target_addr bias)
{
    uint64_t value = (uint64_t)operand->offset + (operand->in_module ? bias : 0);
    if (operand->base != NO_REGISTER)
        value += registers[operand->base];
    if (operand->index != NO_REGISTER)
        value += registers[operand->index] * operand->scale;
    return value;
}

/* Cuts a value to the operand's size, and extends it to a word. */
static inline uint64_t operand_extend(const struct probe_operand *operand, uint64_t value)
{
    unsigned unused = (64 - 8U * operand->size) & 63;
    value <<= unused;
    return operand->is_signed ? (uint64_t)((int64_t)value >> unused) : value >> unused;
}
