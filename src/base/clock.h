/*
 * Every time in xtrace is the machine's CLOCK_MONOTONIC in nanoseconds, as the kernel's records
 * have it, even if xtrace runs in a time namespace. Only outputs turn it into a date.
 */
#pragma once

#include "base/types.h"

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)
#define TIME_NEVER UINT64_MAX

static inline uint64_t per_second(uint64_t amount, uint64_t elapsed)
{
    return elapsed ? (uint64_t)((double)amount * NS_PER_SECOND / (double)elapsed + 0.5) : 0;
}

uint64_t clock_now(void);
/* What turns such a time into nanoseconds since the Unix epoch, just now. */
uint64_t clock_epoch_offset(void);
