/* Reading A64 instructions, each of which is one little-endian 32-bit word. */
#pragma once

#include "base/types.h"

enum {
    A64_SIZE = 4,
    A64_LINK = 30,
    A64_SP_OR_ZERO = 31, /* which, depends on the instruction */
    A64_PAGE_SIZE = 4096,
};

static inline bool a64_is(uint32_t word, uint32_t mask, uint32_t pattern)
{
    return (word & mask) == pattern;
}

/* Bits `high` down to `low`, as the manual numbers them. */
static inline uint32_t a64_bits(uint32_t word, unsigned high, unsigned low)
{
    return word << (31 - high) >> (31 - high + low);
}

static inline int64_t a64_signed(uint32_t word, unsigned high, unsigned low)
{
    return (int32_t)(word << (31 - high)) >> (31 - high + low);
}

/* The registers: the one written or transferred, and the first and second operands. */

static inline int8_t a64_rd(uint32_t word)
{
    return (int8_t)a64_bits(word, 4, 0);
}

static inline int8_t a64_rn(uint32_t word)
{
    return (int8_t)a64_bits(word, 9, 5);
}

static inline int8_t a64_rm(uint32_t word)
{
    return (int8_t)a64_bits(word, 20, 16);
}

static inline bool a64_is_adr_or_adrp(uint32_t word)
{
    return a64_is(word, 0x1f000000, 0x10000000);
}

/* What such an instruction at `address` gives. */
static inline target_addr a64_adr_result(uint32_t word, target_addr address)
{
    uint64_t distance = (uint64_t)a64_signed(word, 23, 5) << 2 | a64_bits(word, 30, 29);
    if (a64_bits(word, 31, 31))
        return align_down(address, A64_PAGE_SIZE) + distance * A64_PAGE_SIZE;
    return address + distance;
}

/* Where a branch or a literal load at `address` points, given the bits that hold the distance. */
static inline target_addr a64_target(uint32_t word, target_addr address, unsigned high,
                                     unsigned low)
{
    return address + (uint64_t)a64_signed(word, high, low) * A64_SIZE;
}
