/* Seeded numbers for property tests: every run of a test program sees the same ones. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

static inline uint64_t random_word(void)
{
    static unsigned short seed[3] = {1, 2, 3};
    uint64_t high = (uint32_t)jrand48(seed);
    return high << 32 | (uint32_t)jrand48(seed);
}

static inline uint64_t random_below(uint64_t limit)
{
    return random_word() % limit;
}

#define RANDOM_ITEM(array) ((array)[random_below(sizeof(array) / sizeof *(array))])
