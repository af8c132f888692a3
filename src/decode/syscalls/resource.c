/* Limits, usage, and what a process can ask about its machine. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/processes.h"

/* clang-format off */

static CONSTANTS(resources, "RLIMIT_???", ALL(RLIMIT_));
static CONSTANTS(usage_targets, "RUSAGE_???",
    NAMED(RUSAGE_SELF), {"RUSAGE_CHILDREN", (uint32_t)K(RUSAGE_CHILDREN)},
    {"RUSAGE_BOTH", (uint32_t)K(RUSAGE_BOTH)}, NAMED(RUSAGE_THREAD));
static CONSTANTS(random_flags, "GRND_???", ALL(GRND_));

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
    {"freeswap", ULONG}, {"procs", U16}, {"totalhigh", ULONG}, {"freehigh", ULONG},
    {"mem_unit", UINT})};

#define LIMITS(size) \
    STRUCT({"rlim_cur", SHOWN_BY(size, show_limit)}, {"rlim_max", SHOWN_BY(size, show_limit)})
#define SYSTEM_NAMES(size) \
    {"sysname", CHARS(size)}, {"nodename", CHARS(size)}, {"release", CHARS(size), FIELD_VERBOSE}, \
    {"version", CHARS(size), FIELD_VERBOSE}, {"machine", CHARS(size), FIELD_VERBOSE}
#define OLD_NAMES(size) \
    {NULL, IF_STRACE(REST({"arg1", HEX_LONG}), REST({"buf", OUT(STRUCT(SYSTEM_NAMES(size)))}))}

const struct syscall_row resource_syscalls[] = {
    SYSCALL("getrlimit ugetrlimit", 0, ULONG, {"resource", ENUM(resources)},
        {"rlim", OUT(LIMITS(WORD))}),
    SYSCALL("setrlimit", 0, ULONG, {"resource", ENUM(resources)}, {"rlim", IN(LIMITS(WORD))}),
    SYSCALL("prlimit64", 0, ULONG,
        {"pid", PID}, {"resource", ENUM(resources)}, {"new_limit", IN(LIMITS(8))},
        {"old_limit", OUT(LIMITS(8))}),
    SYSCALL("getrusage", 0, ULONG, {"who", ENUM(usage_targets)}, {"usage", OUT(&rusage_type)}),
    SYSCALL("times", 0, ULONG, {"buf", OUT(&process_times)}),

    SYSCALL("sysinfo", 0, ULONG, {"info", OUT(&machine_state)}),
    SYSCALL("uname", 0, ULONG,
        {"buf", OUT(STRUCT(SYSTEM_NAMES(65), {"domainname", CHARS(65), FIELD_VERBOSE}))}),
    SYSCALL("olduname", 0, ULONG, OLD_NAMES(65)),
    SYSCALL("oldolduname", 0, ULONG, OLD_NAMES(9)),
    SYSCALL("getrandom", 0, ULONG,
        {"buf", OUT_BYTES(RESULT, .marks = MARK_HEX_BYTES)}, {"buflen", ULONG},
        {"flags", FLAGS(random_flags)}),
    {0},
};
