/*
 * What a signal carries. Which members of a siginfo mean anything depends on its signal and code.
 */
#include "decode/syscalls/shared.h"

/* clang-format off */

static CONSTANTS(sender_codes, NULL,
    {"SI_USER", 0}, {"SI_KERNEL", 0x80}, {"SI_QUEUE", -1U}, {"SI_TIMER", -2U}, {"SI_MESGQ", -3U},
    {"SI_ASYNCIO", -4U}, {"SI_SIGIO", -5U}, {"SI_TKILL", -6U}, {"SI_DETHREAD", -7U},
    {"SI_ASYNCNL", -60U});
static CONSTANTS(illegal_codes, NULL,
    {"ILL_ILLOPC", 1}, {"ILL_ILLOPN", 2}, {"ILL_ILLADR", 3}, {"ILL_ILLTRP", 4}, {"ILL_PRVOPC", 5},
    {"ILL_PRVREG", 6}, {"ILL_COPROC", 7}, {"ILL_BADSTK", 8}, {"ILL_BADIADDR", 9});
static CONSTANTS(arithmetic_codes, NULL,
    {"FPE_INTDIV", 1}, {"FPE_INTOVF", 2}, {"FPE_FLTDIV", 3}, {"FPE_FLTOVF", 4}, {"FPE_FLTUND", 5},
    {"FPE_FLTRES", 6}, {"FPE_FLTINV", 7}, {"FPE_FLTSUB", 8}, {"FPE_FLTUNK", 14},
    {"FPE_CONDTRAP", 15});
static CONSTANTS(segment_codes, NULL,
    {"SEGV_MAPERR", 1}, {"SEGV_ACCERR", 2}, {"SEGV_BNDERR", 3}, {"SEGV_PKUERR", 4},
    {"SEGV_ACCADI", 5}, {"SEGV_ADIDERR", 6}, {"SEGV_ADIPERR", 7}, {"SEGV_MTEAERR", 8},
    {"SEGV_MTESERR", 9}, {"SEGV_CPERR", 10});
static CONSTANTS(bus_codes, NULL,
    {"BUS_ADRALN", 1}, {"BUS_ADRERR", 2}, {"BUS_OBJERR", 3}, {"BUS_MCEERR_AR", 4},
    {"BUS_MCEERR_AO", 5});
static CONSTANTS(trap_codes, NULL,
    {"TRAP_BRKPT", 1}, {"TRAP_TRACE", 2}, {"TRAP_BRANCH", 3}, {"TRAP_HWBKPT", 4}, {"TRAP_UNK", 5},
    {"TRAP_PERF", 6});
static CONSTANTS(child_codes, NULL,
    {"CLD_EXITED", 1}, {"CLD_KILLED", 2}, {"CLD_DUMPED", 3}, {"CLD_TRAPPED", 4}, {"CLD_STOPPED", 5},
    {"CLD_CONTINUED", 6});
static CONSTANTS(poll_codes, NULL,
    {"POLL_IN", 1}, {"POLL_OUT", 2}, {"POLL_MSG", 3}, {"POLL_ERR", 4}, {"POLL_PRI", 5},
    {"POLL_HUP", 6});
static CONSTANTS(syscall_codes, NULL, {"SYS_SECCOMP", 1}, {"SYS_USER_DISPATCH", 2});

static const struct constants *const kernel_codes[] = {
    [SIGILL] = &illegal_codes, [SIGFPE] = &arithmetic_codes, [SIGSEGV] = &segment_codes,
    [SIGBUS] = &bus_codes, [SIGTRAP] = &trap_codes, [SIGCHLD] = &child_codes, [SIGIO] = &poll_codes,
    [SIGSYS] = &syscall_codes};

/* clang-format on */

enum {
    SIGINFO_SIZE = 128,
    TICKS_PER_SECOND = 100
};

static struct value *show_ticks(struct decoder *decoder, UNUSED const struct type *type,
                                uint64_t ticks)
{
    struct value *value = marked(show_symbol(decoder, ticks, NULL), MARK_RAW_UNSIGNED);
    if (ticks)
        value->comment =
            arena_printf(decoder->arena, "%ju.%02u s", (uintmax_t)ticks / TICKS_PER_SECOND,
                         (unsigned)(ticks % TICKS_PER_SECOND));
    return value;
}

const struct type ticks_type = {.width = WORD, .show = show_ticks};

/* clang-format off */

#define SENDER {"si_pid", PID}, {"si_uid", UID}
#define VALUE  {"si_int", INT}, {"si_ptr", ADDR, .at = FIXED(8)}
#define TIMES  {"si_utime", TICKS}, {"si_stime", TICKS}

static const struct type from_sender = {STRUCT_OF(SENDER)};
static const struct type with_value = {STRUCT_OF(SENDER, VALUE)};
static const struct type only_value = {STRUCT_OF(PAD(8), VALUE)};
static const struct type from_timer = {STRUCT_OF({"si_timerid", HEX}, {"si_overrun", INT}, VALUE)};
static const struct type from_poll = {STRUCT_OF({"si_band", LONG}, {"si_fd", FD})};
static const struct type child_exit = {STRUCT_OF(SENDER, {"si_status", INT}, TIMES)};
static const struct type child_signal = {STRUCT_OF(SENDER, {"si_status", SIGNAL}, TIMES)};
static const struct type fault = {STRUCT_OF({"si_addr", ADDR})};
static const struct type memory_error = {STRUCT_OF({"si_addr", ADDR}, {"si_addr_lsb", HEX16})};
static const struct type bounds_fault = {STRUCT_OF(
    {"si_addr", ADDR}, {NULL, ADDR, FIELD_HIDDEN}, {"si_lower", ADDR}, {"si_upper", ADDR})};
static const struct type key_fault = {STRUCT_OF(
    {"si_addr", ADDR}, {NULL, ADDR, FIELD_HIDDEN}, {"si_pkey", UINT})};
static const struct type refused_syscall = {STRUCT_OF(
    {"si_call_addr", ADDR}, {"si_syscall", SYSCALL_OF("si_arch")},
    {"si_arch", ENUM(audit_arches)})};

/* clang-format on */

static const struct type *kernel_details(int signal, int code)
{
    switch (signal) {
    case SIGCHLD:
        return code == CLD_EXITED ? &child_exit : &child_signal;
    case SIGSEGV:
        if (code == SEGV_BNDERR)
            return &bounds_fault;
        return code == SEGV_PKUERR ? &key_fault : &fault;
    case SIGBUS:
        return code == BUS_MCEERR_AR || code == BUS_MCEERR_AO ? &memory_error : &fault;
    case SIGTRAP:
    case SIGILL:
    case SIGFPE:
        return &fault;
    case SIGIO:
        return code <= POLL_HUP ? &from_poll : NULL;
    case SIGSYS:
        return &refused_syscall;
    default:
        return NULL;
    }
}

/* Where the signal and code do not say, it shows whatever is there. */
static const struct type *details_type(const struct decoder *decoder, int signal, int code,
                                       const uint8_t *details)
{
    bool has_value = load_number(details + 8, decoder->abi->word_size);
    if (code == SI_USER || code == SI_TKILL)
        return &from_sender;
    if (code == SI_TIMER || code == SI_SIGIO)
        return code == SI_TIMER ? &from_timer : &from_poll;
    if (code > 0 && (kernel_details(signal, code) || signal == SIGIO))
        return kernel_details(signal, code);
    if (code < 0 || load_number(details, 8))
        return has_value ? &with_value : &from_sender;
    return has_value ? &only_value : NULL;
}

static struct value *show_code(struct decoder *decoder, int signal, uint32_t code)
{
    const char *name = constant_name(&sender_codes, code);
    if (!name && (size_t)signal < COUNT_OF(kernel_codes) && kernel_codes[signal])
        name = constant_name(kernel_codes[signal], code);
    return show_symbol(decoder, code, name);
}

static struct value *show_siginfo(struct decoder *decoder, const struct record *record)
{
    int signal = (int)load_number(record->bytes, 4);
    uint32_t error = (uint32_t)load_number(record->bytes + 4, 4);
    int code = (int)load_number(record->bytes + 8, 4);
    struct value *info = show_empty(decoder, VALUE_STRUCT);
    if (!signal)
        return info;
    value_add(info, "si_signo", show_signal(decoder, signal));
    value_add(info, "si_code", show_code(decoder, signal, (uint32_t)code));
    if (error)
        value_add(info, "si_errno", show_errno(decoder, error));
    size_t offset = align_up(3 * sizeof(int), decoder->abi->word_size);
    const struct type *details = details_type(decoder, signal, code, record->bytes + offset);
    if (details)
        add_members(info,
                    show_copied(decoder, details, record->bytes + offset, record->size - offset));
    return info;
}

const struct type siginfo_type = {
    .kind = TYPE_STRUCT, .width = SIGINFO_SIZE, .show_record = show_siginfo};

struct value *decode_signal(struct arena *arena, const struct event *event,
                            const struct decode_options *options)
{
    /* The kernel gives a tracer the siginfo in the tracer's own layout. */
    struct decoder decoder = {.arena = arena,
                              .abi = abis[0],
                              .memory = event->memory,
                              .options = options,
                              .event = event};
    return show_copied(&decoder, &siginfo_type, event->signal, SIGINFO_SIZE);
}
