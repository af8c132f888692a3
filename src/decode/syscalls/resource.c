/* Limits, usage, and what a process can ask about its machine. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

/* clang-format off */

static CONSTANTS(resources, "RLIMIT_???",
    {"RLIMIT_CPU", 0}, {"RLIMIT_FSIZE", 1}, {"RLIMIT_DATA", 2}, {"RLIMIT_STACK", 3}, {"RLIMIT_CORE", 4},
    {"RLIMIT_RSS", 5}, {"RLIMIT_NPROC", 6}, {"RLIMIT_NOFILE", 7}, {"RLIMIT_MEMLOCK", 8},
    {"RLIMIT_AS", 9}, {"RLIMIT_LOCKS", 10}, {"RLIMIT_SIGPENDING", 11}, {"RLIMIT_MSGQUEUE", 12},
    {"RLIMIT_NICE", 13}, {"RLIMIT_RTPRIO", 14}, {"RLIMIT_RTTIME", 15});
static CONSTANTS(usage_targets, "RUSAGE_???",
    {"RUSAGE_SELF", 0}, {"RUSAGE_CHILDREN", -1U}, {"RUSAGE_BOTH", -2U}, {"RUSAGE_THREAD", 1});
static CONSTANTS(random_flags, "GRND_???",
    {"GRND_NONBLOCK", 1}, {"GRND_RANDOM", 2}, {"GRND_INSECURE", 4});

/* clang-format on */

static struct value *show_limit(struct decoder *decoder, const struct type *type, uint64_t limit)
{
    size_t size = type_size(type, decoder->abi);
    const char *text = NULL;
    if (sign_extend(limit, size) == -1)
        text = size == sizeof(uint64_t) ? "RLIM64_INFINITY" : "RLIM_INFINITY";
    else if (limit > 1024 && limit % 1024 == 0)
        text = arena_printf(decoder->arena, "%ju*1024", (uintmax_t)limit / 1024);
    return marked(show_symbol(decoder, limit, text), MARK_RAW_UNSIGNED);
}

/* clang-format off */

#define COUNT(name) {name, ULONG, FIELD_VERBOSE}

const struct type rusage_type = {STRUCT_OF(
    {"ru_utime", TIMEVAL}, {"ru_stime", TIMEVAL}, COUNT("ru_maxrss"), COUNT("ru_ixrss"),
    COUNT("ru_idrss"), COUNT("ru_isrss"), COUNT("ru_minflt"), COUNT("ru_majflt"), COUNT("ru_nswap"),
    COUNT("ru_inblock"), COUNT("ru_oublock"), COUNT("ru_msgsnd"), COUNT("ru_msgrcv"),
    COUNT("ru_nsignals"), COUNT("ru_nvcsw"), COUNT("ru_nivcsw"))};

static const struct type process_times = {STRUCT_OF(
    {"tms_utime", TICKS}, {"tms_stime", TICKS}, {"tms_cutime", TICKS}, {"tms_cstime", TICKS})};

static const struct type machine_state = {STRUCT_OF(
    {"uptime", ULONG}, {"loads", ARRAY(ULONG, 3)}, {"totalram", ULONG},
    {"freeram", ULONG}, {"sharedram", ULONG}, {"bufferram", ULONG}, {"totalswap", ULONG},
    {"freeswap", ULONG}, {"procs", U16}, {"totalhigh", ULONG}, {"freehigh", ULONG}, {"mem_unit", UINT})};

#define LIMITS(size) STRUCT({"rlim_cur", SHOWN_BY(size, show_limit)}, {"rlim_max", SHOWN_BY(size, show_limit)})
#define NAMES(size) \
    {"sysname", CHARS(size)}, {"nodename", CHARS(size)}, {"release", CHARS(size), FIELD_VERBOSE}, \
    {"version", CHARS(size), FIELD_VERBOSE}, {"machine", CHARS(size), FIELD_VERBOSE}

const struct syscall_row resource_syscalls[] = {
    SYSCALL("getrlimit ugetrlimit", 0, ULONG, {"resource", ENUM(resources)}, {"rlim", OUT(LIMITS(WORD))}),
    SYSCALL("setrlimit", 0, ULONG, {"resource", ENUM(resources)}, {"rlim", IN(LIMITS(WORD))}),
    SYSCALL("prlimit64", 0, ULONG,
        {"pid", PID}, {"resource", ENUM(resources)}, {"new_limit", IN(LIMITS(8))},
        {"old_limit", OUT(LIMITS(8))}),
    SYSCALL("getrusage", 0, ULONG, {"who", ENUM(usage_targets)}, {"usage", OUT(&rusage_type)}),
    SYSCALL("times", 0, ULONG, {"buf", OUT(&process_times)}),

    SYSCALL("sysinfo", 0, ULONG, {"info", OUT(&machine_state)}),
    SYSCALL("uname", 0, ULONG,
        {"buf", OUT(STRUCT(NAMES(65), {"domainname", CHARS(65), FIELD_VERBOSE}))}),
    SYSCALL("olduname", 0, ULONG, {"buf", OUT(STRUCT(NAMES(65)))}),
    SYSCALL("oldolduname", 0, ULONG, {"buf", OUT(STRUCT(NAMES(9)))}),
    SYSCALL("getrandom", 0, ULONG,
        {"buf", OUT_BYTES(RESULT, .marks = MARK_HEX_BYTES)}, {"buflen", ULONG},
        {"flags", FLAGS(random_flags)}),
    {0},
};
