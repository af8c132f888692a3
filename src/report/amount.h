/* Counts, times and sizes, as people read them. */
#pragma once

#include <stdint.h>

enum metric_unit {
    UNIT_COUNT,
    UNIT_NANOSECONDS,
    UNIT_BYTES,
};

/* "1,024", "1.25 ms", "3.50 MiB". */
struct amount_text {
    char text[32];
};
struct amount_text amount_text(uint64_t amount, enum metric_unit unit);

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}
