/* Clocks, sleeps and timers. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

#include "decode/names.h"

#include <errno.h>

/* clang-format off */

static CONSTANTS(interval_timers, "ITIMER_???",
    {"ITIMER_REAL", 0}, {"ITIMER_VIRTUAL", 1}, {"ITIMER_PROF", 2});
static CONSTANTS(timer_flags, "TIMER_???", {"TIMER_ABSTIME", 1});
static CONSTANTS(timerfd_flags, "TFD_???",
    {"TFD_TIMER_ABSTIME", 1}, {"TFD_TIMER_CANCEL_ON_SET", 2}, {"TFD_CLOEXEC", 02000000},
    {"TFD_NONBLOCK", 04000});

static CONSTANTS(adjustments, "ADJ_???",
    {"ADJ_OFFSET_SS_READ", 0xa001}, {"ADJ_OFFSET_SINGLESHOT", 0x8001}, {"ADJ_OFFSET", 0x1},
    {"ADJ_FREQUENCY", 0x2}, {"ADJ_MAXERROR", 0x4}, {"ADJ_ESTERROR", 0x8}, {"ADJ_STATUS", 0x10},
    {"ADJ_TIMECONST", 0x20}, {"ADJ_TAI", 0x80}, {"ADJ_SETOFFSET", 0x100}, {"ADJ_MICRO", 0x1000},
    {"ADJ_NANO", 0x2000}, {"ADJ_TICK", 0x4000});
static CONSTANTS(clock_statuses, "STA_???",
    {"STA_PLL", 0x1}, {"STA_PPSFREQ", 0x2}, {"STA_PPSTIME", 0x4}, {"STA_FLL", 0x8}, {"STA_INS", 0x10},
    {"STA_DEL", 0x20}, {"STA_UNSYNC", 0x40}, {"STA_FREQHOLD", 0x80}, {"STA_PPSSIGNAL", 0x100},
    {"STA_PPSJITTER", 0x200}, {"STA_PPSWANDER", 0x400}, {"STA_PPSERROR", 0x800},
    {"STA_CLOCKERR", 0x1000}, {"STA_NANO", 0x2000}, {"STA_MODE", 0x4000}, {"STA_CLK", 0x8000});
static CONSTANTS(clock_states, NULL,
    {"TIME_OK", 0}, {"TIME_INS", 1}, {"TIME_DEL", 2}, {"TIME_OOP", 3}, {"TIME_WAIT", 4},
    {"TIME_ERROR", 5});

/* clang-format on */

/* The kernel writes the time that remains only when a signal cuts the sleep short. */
static struct value *show_remaining(struct decoder *decoder, const struct type *type,
                                    uint64_t address)
{
    if (decoder->error != EINTR && !errno_is_restart(decoder->error))
        return show_address(decoder, address);
    return show_pointer(decoder, type, address);
}

static struct value *show_now(struct decoder *decoder, UNUSED const struct type *type, uint64_t now)
{
    const char *date = date_comment(decoder, (int64_t)now, 0, 0);
    if (date)
        add_note(decoder, NULL, show_text(decoder, date));
    return show_unsigned(decoder, now);
}

static struct value *show_clock_state(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t state)
{
    const char *name = constant_name(&clock_states, state);
    if (name && decoder->decoded->arguments.last->kind != VALUE_ADDRESS)
        add_note(decoder, NULL, show_text(decoder, name));
    return show_unsigned(decoder, state);
}

/* clang-format off */

#define INTERVAL(time) STRUCT({"it_interval", time}, {"it_value", time})
#define REMAINING(time) POINTER(LATE, ONE, .target = (time), .show = show_remaining)
#define ZONE STRUCT({"tz_minuteswest", INT}, {"tz_dsttime", INT})
#define CLOCK_STATE SHOWN_BY(WORD, show_clock_state)

/* `gap` pads an int to the size of `number`. */
#define TIMEX(number, time, gap) OUT(STRUCT( \
    {"modes", FLAGS(adjustments)}, PAD(gap), {"offset", number}, {"freq", number}, \
    {"maxerror", number}, {"esterror", number}, {"status", FLAGS(clock_statuses)}, PAD(gap), \
    {"constant", number}, {"precision", number}, {"tolerance", number}, {"time", time}, \
    {"tick", number}, {"ppsfreq", number}, {"jitter", number}, {"shift", INT}, PAD(gap), \
    {"stabil", number}, {"jitcnt", number}, {"calcnt", number}, {"errcnt", number}, \
    {"stbcnt", number}, {"tai", INT}, PAD(44)))

/* Each of these calls has a twin for 64-bit times in 32-bit programs. */
#define TIMED_ROWS(suffix, long_suffix, time) \
    SYSCALL("clock_gettime" suffix, CLASS_CLOCK, ULONG, {"clockid", CLOCK_ID}, {"tp", OUT(time)}), \
    SYSCALL("clock_settime" suffix, CLASS_CLOCK, ULONG, {"clockid", CLOCK_ID}, {"tp", IN(time)}), \
    SYSCALL("clock_getres" long_suffix, CLASS_CLOCK, ULONG, {"clockid", CLOCK_ID}, {"tp", OUT(time)}), \
    SYSCALL("clock_nanosleep" long_suffix, 0, ULONG, \
        {"clockid", CLOCK_ID}, {"flags", FLAGS(timer_flags)}, {"request", IN(time)}, \
        {"remain", IF_ANY(1, POINTER(LATE, ONE), REMAINING(time), ARG(1))}), \
    SYSCALL("timer_settime" suffix, 0, ULONG, \
        {"timerid", INT}, {"flags", FLAGS(timer_flags)}, {"new_value", IN(INTERVAL(time))}, \
        {"old_value", OUT(INTERVAL(time))}), \
    SYSCALL("timer_gettime" suffix, 0, ULONG, {"timerid", INT}, {"curr_value", OUT(INTERVAL(time))}), \
    SYSCALL("timerfd_settime" suffix, CLASS_DESC, ULONG, \
        {"fd", FD}, {"flags", FLAGS(timerfd_flags)}, {"new_value", IN(INTERVAL(time))}, \
        {"old_value", OUT(INTERVAL(time))}), \
    SYSCALL("timerfd_gettime" suffix, CLASS_DESC, ULONG, {"fd", FD}, {"curr_value", OUT(INTERVAL(time))})

const struct syscall_row time_syscalls[] = {
    TIMED_ROWS("", "", TIMESPEC),
    TIMED_ROWS("64", "_time64", TIMESPEC64),

    SYSCALL("time", CLASS_CLOCK, SHOWN_BY(WORD, show_now), {"tloc", OUT(TIME)}),
    SYSCALL("stime", 0, ULONG, {"tloc", IN(TIME)}),
    SYSCALL("gettimeofday", CLASS_CLOCK, ULONG, {"tv", OUT(TIMEVAL)}, {"tz", OUT(ZONE)}),
    SYSCALL("settimeofday", CLASS_CLOCK, ULONG, {"tv", IN(TIMEVAL)}, {"tz", IN(ZONE)}),
    SYSCALL("adjtimex", CLASS_CLOCK, CLOCK_STATE, {"buf", TIMEX(LONG, TIMEVAL, 0)}),
    SYSCALL("clock_adjtime", CLASS_CLOCK, CLOCK_STATE,
        {"clockid", CLOCK_ID}, {"buf", TIMEX(LONG, TIMEVAL, 0)}),
    SYSCALL("clock_adjtime64", CLASS_CLOCK, CLOCK_STATE,
        {"clockid", CLOCK_ID}, {"buf", TIMEX(S64, STRUCT({"tv_sec", S64}, {"tv_usec", U64}), 4)}),

    SYSCALL("nanosleep", 0, ULONG, {"req", IN(TIMESPEC)}, {"rem", REMAINING(TIMESPEC)}),
    SYSCALL("alarm", 0, ULONG, {"seconds", UINT}),
    SYSCALL("getitimer", 0, ULONG,
        {"which", ENUM(interval_timers)}, {"curr_value", OUT(INTERVAL(TIMEVAL))}),
    SYSCALL("setitimer", 0, ULONG,
        {"which", ENUM(interval_timers)}, {"new_value", IN(INTERVAL(TIMEVAL))},
        {"old_value", OUT(INTERVAL(TIMEVAL))}),
    SYSCALL("timer_create", 0, ULONG,
        {"clockid", CLOCK_ID}, {"sevp", IN(&sigevent_type)}, {"timerid", OUT(INT)}),
    SYSCALL("timer_getoverrun timer_delete", 0, ULONG, {"timerid", INT}),
    SYSCALL("timerfd_create", CLASS_DESC, FD, {"clockid", CLOCK_ID}, {"flags", FLAGS(timerfd_flags)}),
    {0},
};
