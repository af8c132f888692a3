#include "base/clock.h"

#include "base/time_namespace.h"

#include <time.h>

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC) - (uint64_t)own_clock_offsets()->monotonic;
}

uint64_t clock_epoch_offset(void)
{
    return read_clock(CLOCK_REALTIME) - clock_now();
}
