/* Times and clocks. */
#include "decode/syscalls/shared.h"

/* clang-format off */

static CONSTANTS(clocks, "CLOCK_???",
    {"CLOCK_REALTIME", 0}, {"CLOCK_MONOTONIC", 1}, {"CLOCK_PROCESS_CPUTIME_ID", 2},
    {"CLOCK_THREAD_CPUTIME_ID", 3}, {"CLOCK_MONOTONIC_RAW", 4}, {"CLOCK_REALTIME_COARSE", 5},
    {"CLOCK_MONOTONIC_COARSE", 6}, {"CLOCK_BOOTTIME", 7}, {"CLOCK_REALTIME_ALARM", 8},
    {"CLOCK_BOOTTIME_ALARM", 9}, {"CLOCK_SGI_CYCLE", 10}, {"CLOCK_TAI", 11});

const struct type clock_id_type = {.width = 4, .shown_as = VALUE_SYMBOL, .constants = &clocks};

const struct type timespec_type = {STRUCT_OF({"tv_sec", LONG}, {"tv_nsec", ULONG})};
const struct type timespec64_type = {STRUCT_OF({"tv_sec", S64}, {"tv_nsec", U64})};
const struct type timeval_type = {STRUCT_OF({"tv_sec", LONG}, {"tv_usec", ULONG})};

/* clang-format on */
