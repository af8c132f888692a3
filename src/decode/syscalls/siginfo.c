/*
 * What a signal carries. Which members of a siginfo mean anything depends on its signal and code.
 */
#include "decode/packed_values.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/processes.h"

/* clang-format off */

static CONSTANTS(sender_codes, NULL,
    NAMED(SI_USER), NAMED(SI_KERNEL), NAMED(SI_QUEUE), NAMED(SI_TIMER), NAMED(SI_MESGQ),
    NAMED(SI_ASYNCIO), NAMED(SI_SIGIO), NAMED(SI_TKILL), NAMED(SI_DETHREAD), NAMED(SI_ASYNCNL));
static CONSTANTS(illegal_codes, NULL, ALL(ILL_));
static CONSTANTS(arithmetic_codes, NULL, ALL(FPE_));
static CONSTANTS(segment_codes, NULL, ALL(SEGV_));
static CONSTANTS(bus_codes, NULL,
    NAMED(BUS_ADRALN), NAMED(BUS_ADRERR), NAMED(BUS_OBJERR), NAMED(BUS_MCEERR_AR),
    NAMED(BUS_MCEERR_AO));
static CONSTANTS(trap_codes, NULL,
    NAMED(TRAP_BRKPT), NAMED(TRAP_TRACE), NAMED(TRAP_BRANCH), NAMED(TRAP_HWBKPT),
    NAMED(TRAP_UNK), NAMED(TRAP_PERF));
static CONSTANTS(child_codes, NULL,
    NAMED(CLD_EXITED), NAMED(CLD_KILLED), NAMED(CLD_DUMPED), NAMED(CLD_TRAPPED),
    NAMED(CLD_STOPPED), NAMED(CLD_CONTINUED));
static CONSTANTS(poll_codes, NULL,
    NAMED(POLL_IN), NAMED(POLL_OUT), NAMED(POLL_MSG), NAMED(POLL_ERR), NAMED(POLL_PRI),
    NAMED(POLL_HUP));
static CONSTANTS(syscall_codes, NULL, NAMES(SYS_SECCOMP, SYS_USER_DISPATCH));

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
    {"si_call_addr", ADDR}, {"si_syscall", SYSCALL_OF(4, "si_arch")},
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
    const char *name = constant_name(&sender_codes, (uint64_t)(int)code);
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
    if (event->packed)
        return unpack_value(arena, event->packed->values);
    /* The kernel gives a tracer the siginfo in the tracer's own layout. */
    struct decoder decoder = {.arena = arena,
                              .abi = abis[0],
                              .memory = event->memory,
                              .options = options,
                              .event = event};
    return show_copied(&decoder, &siginfo_type, event->signal, SIGINFO_SIZE);
}
