/* Clocks, sleeps and timers. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

#include "decode/names.h"
#include "decode/uapi/processes.h"

#include <errno.h>

/* clang-format off */

static CONSTANTS(interval_timers, "ITIMER_???", ALL(ITIMER_));
static CONSTANTS(timer_flags, "TIMER_???", NAMED(TIMER_ABSTIME));
static CONSTANTS(timerfd_flags, "TFD_???",
    NAMES(TFD_TIMER_ABSTIME, TFD_TIMER_CANCEL_ON_SET, TFD_CLOEXEC, TFD_NONBLOCK));

static CONSTANTS(adjustments, "ADJ_???",
    NAMES(ADJ_OFFSET_SS_READ, ADJ_OFFSET_SINGLESHOT, ADJ_OFFSET, ADJ_FREQUENCY, ADJ_MAXERROR,
          ADJ_ESTERROR, ADJ_STATUS, ADJ_TIMECONST, ADJ_TAI, ADJ_SETOFFSET, ADJ_MICRO,
          ADJ_NANO, ADJ_TICK));
static CONSTANTS(clock_statuses, "STA_???",
    NAMES(STA_PLL, STA_PPSFREQ, STA_PPSTIME, STA_FLL, STA_INS, STA_DEL, STA_UNSYNC,
          STA_FREQHOLD, STA_PPSSIGNAL, STA_PPSJITTER, STA_PPSWANDER, STA_PPSERROR,
          STA_CLOCKERR, STA_NANO, STA_MODE, STA_CLK));
static CONSTANTS(clock_states, NULL,
    NAMES(TIME_OK, TIME_INS, TIME_DEL, TIME_OOP, TIME_WAIT, TIME_ERROR));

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
