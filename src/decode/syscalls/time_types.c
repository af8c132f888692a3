/* Times and clocks. */
#include "decode/syscalls/shared.h"
#include "decode/uapi/processes.h"

#include <string.h>

/* clang-format off */

static CONSTANTS(clocks, "CLOCK_???",
    NAMES(CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_THREAD_CPUTIME_ID,
          CLOCK_MONOTONIC_RAW, CLOCK_REALTIME_COARSE, CLOCK_MONOTONIC_COARSE, CLOCK_BOOTTIME,
          CLOCK_REALTIME_ALARM, CLOCK_BOOTTIME_ALARM, CLOCK_SGI_CYCLE, CLOCK_TAI));

const struct type clock_id_type = {.width = 4, .shown_as = VALUE_SYMBOL, .constants = &clocks};

const struct type timespec_type = {STRUCT_OF({"tv_sec", LONG}, {"tv_nsec", ULONG})};
const struct type timespec64_type = {STRUCT_OF({"tv_sec", S64}, {"tv_nsec", U64})};
const struct type timeval_type = {STRUCT_OF({"tv_sec", LONG}, {"tv_usec", ULONG})};

/* clang-format on */

struct value *show_moment(struct decoder *decoder, const struct record *record)
{
    const char *fraction = record->type->fields[1].name;
    int64_t seconds = (int64_t)record_number(decoder, record, record->type->fields[0].name);
    return commented(show_members(decoder, record),
                     date_comment(decoder, seconds, record_number(decoder, record, fraction),
                                  strcmp(fraction, "tv_usec") ? 9 : 6));
}

/* clang-format off */

static CONSTANTS(notifications, "SIGEV_???",
    NAMED(SIGEV_SIGNAL), NAMED(SIGEV_NONE),
    NAMED(SIGEV_THREAD,
        .type = STRUCT({"sigev_notify_function", ADDR}, {"sigev_notify_attributes", ADDR})),
    NAMED(SIGEV_THREAD_ID, .type = STRUCT({"sigev_notify_thread_id", EXTRA_ID(PID)})));

const struct type sigevent_type = {STRUCT_OF(
    {"sigev_value", STRUCT({"sival_int", INT}, {"sival_ptr", ADDR, .at = FIXED(0)}), FIELD_IF_NONZERO},
    {"sigev_signo", CHOICE(CASES({NULL, 0, .type = SIGNAL}, {NULL, 2, .type = SIGNAL}, {NULL, 4, .type = SIGNAL}),
        UINT, FIELD("sigev_notify"))},
    {"sigev_notify", ENUM(notifications)},
    {NULL, CHOICE(&notifications, STRUCT({NULL, ARRAY(ADDR, 2), FIELD_HIDDEN}), FIELD("sigev_notify"))})};
