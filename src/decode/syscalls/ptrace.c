/* ptrace, as another tracer calls it. */
#include "arch/layouts.h"
#include "decode/syscalls/families.h"
#include "decode/syscalls/security.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/processes.h"

/* clang-format off */

static CONSTANTS(options, "PTRACE_O_???",
    NAMES(PTRACE_O_TRACESYSGOOD, PTRACE_O_TRACEFORK, PTRACE_O_TRACEVFORK, PTRACE_O_TRACECLONE,
          PTRACE_O_TRACEEXEC, PTRACE_O_TRACEVFORKDONE, PTRACE_O_TRACEEXIT,
          PTRACE_O_TRACESECCOMP, PTRACE_O_EXITKILL, PTRACE_O_SUSPEND_SECCOMP));

static CONSTANTS(register_sets, "NT_???",
    NAMED(NT_PRSTATUS), {"NT_FPREGSET", 2}, NAMED(NT_PRPSINFO), {"NT_PRXREG", 4},
    {"NT_PLATFORM", 5}, NAMED(NT_AUXV), {"NT_GWINDOWS", 7}, {"NT_ASRS", 8},
    /* These began in Solaris's core files. */
    {"NT_PSTATUS", 10}, {"NT_PSINFO", 13}, {"NT_PRCRED", 14}, {"NT_UTSNAME", 15},
    {"NT_LWPSTATUS", 16}, {"NT_LWPSINFO", 17}, {"NT_PRFPXREG", 20},
    ALL(NT_, "linux/elf.h", "256..4294967295", "!NT_LOONGARCH_HW_*"));

static CONSTANTS(peek_flags, "PTRACE_PEEKSIGINFO_???", NAMED(PTRACE_PEEKSIGINFO_SHARED));
static const struct type peek_range = {STRUCT_OF(
    {"off", U64}, {"flags", FLAGS(peek_flags)}, {"nr", UINT})};

#define WITH_OF(address, data) CALL_OF(NULL, {"pid", PID}, {"addr", address}, {"data", data})
#define WITH(address, data)    TYPE(WITH_OF(address, data))
#define ONLY(address)          REST({"pid", PID}, {"addr", address, .at = ARG(3)})

static const struct type process_alone = {CALL_OF(NULL, {"pid", PID})};
static const struct type addresses = {WITH_OF(ADDR, ADDR)};
static const struct type peeking = {WITH_OF(ADDR, OUT(ADDR))};
static const struct type resuming = {WITH_OF(ADDR, SIGNAL)};
static const struct type setting_options = {WITH_OF(ADDR, FLAGS_OF(WORD, options))};

/* clang-format on */

static struct value *show_registers(struct decoder *decoder, const struct type *pointer,
                                    uint64_t address)
{
    if (pointer_count(decoder, pointer) % decoder->abi->word_size)
        return show_address(decoder, address);
    return show_with_more(decoder, pointer, address);
}

/* The registers, which come first, are known only at exit. They take the place of their address. */
static struct value *show_read_set(struct decoder *decoder, const struct type *pointer,
                                   uint64_t address)
{
    struct value *set = show_pointer(decoder, pointer, address);
    if (!decoder->exiting || !set->first)
        return set;
    struct value *base = decoder->decoded->progress.begun->first;
    struct value *registers = set->first;
    set->first = registers->next;
    registers->next = base->next;
    registers->marks &= ~MARK_AMENDS;
    *base = *registers;
    return set;
}

/* The result says how much the kernel has, which may be more than is known here. */
static struct value *show_metadata(struct decoder *decoder, const struct type *pointer,
                                   uint64_t address)
{
    struct record record;
    uint64_t size = pointer_count(decoder, pointer);
    if (!decoder->exiting)
        size = size < pointer->least ? 0 : pointer->least;
    if (!fetch_zero_filled(decoder, pointer->target, address,
                           decoder->exiting ? call_result(decoder) : size, &record))
        return show_address(decoder, address);
    record.is_zero_filled = record.size <= pointer->least;
    struct value *members = show_members(decoder, &record);
    if (record.size > pointer->least && record.size < type_size(record.type, decoder->abi))
        value_add(members, NULL, show_text(decoder, "???"));
    if (call_result(decoder) > record.size)
        value_add(members, NULL, show_empty(decoder, VALUE_MORE));
    return members;
}

static struct value *show_return_value(struct decoder *decoder, UNUSED const struct type *type,
                                       uint64_t number)
{
    if (record_number(decoder, decoder->record, "is_error") && (int64_t)number == (int)number)
        return show_negated_errno(decoder, (int)number);
    return show_signed(decoder, (int64_t)number);
}

/* Leaves out a last member that was cut off before its own first. */
static void drop_empty_end(struct value *parent)
{
    struct value *last = parent->last;
    if (!last || (last->kind != VALUE_STRUCT && last->kind != VALUE_ARRAY))
        return;
    drop_empty_end(last);
    if (last->first)
        return;
    struct value **link = &parent->first;
    for (parent->last = NULL; *link != last; link = &(*link)->next)
        parent->last = *link;
    *link = NULL;
}

static struct value *show_stop(struct decoder *decoder, const struct record *record)
{
    /* Half of the flags is enough to show them. */
    struct record whole = *record;
    whole.size += record->size == 3;
    struct value *members = show_members(decoder, &whole);
    drop_empty_end(members);
    return members;
}

/* clang-format off */

#define REGISTERS(way, type) POINTER(way, SIZED, .target = (type), .count = FIELD("iov_len"), \
                                     .flags = TYPE_TRIMMED, .show = show_registers)
#define REGISTER_SET(way, base_flags, ...) {WITH_OF(ENUM(register_sets), COMPLETED(STRUCT( \
    {"iov_base", WORD_CHOICE(CASES(CASE(NT_PRSTATUS, REGISTERS(way, &port_registers)),           \
                                   CASE(NT_PRFPREG, REGISTERS(way, &port_float_registers))),     \
                             ADDR, 2), base_flags},                                              \
    {"iov_len", ULONG, FIELD_CHANGES}), __VA_ARGS__))}

static const struct type getting_set = REGISTER_SET(OUT, FIELD_CHANGES, .show = show_read_set,
    .flags = TYPE_NEEDS_STOP | TYPE_HERALDS);
static const struct type setting_set = REGISTER_SET(IN, 0, .flags = TYPE_NEEDS_STOP);

static const struct type filter_metadata = {STRUCT_OF(
    {"filter_off", U64}, {"flags", FLAGS_OF(8, seccomp_filter_flags), FIELD_ON_SUCCESS})};

#define CALL_MEMBERS {"nr", SYSCALL_OF(8, "arch")}, {"args", ARRAY(HEX64, 6)}
static CONSTANTS(stop_kinds, "PTRACE_SYSCALL_INFO_???",
    NAMED(PTRACE_SYSCALL_INFO_NONE),
    NAMED(PTRACE_SYSCALL_INFO_ENTRY, .type = STRUCT({"entry", STRUCT(CALL_MEMBERS)})),
    NAMED(PTRACE_SYSCALL_INFO_EXIT, .type = STRUCT(
        {"exit", STRUCT({"rval", SHOWN_BY(8, show_return_value)}, {"is_error", U8})})),
    NAMED(PTRACE_SYSCALL_INFO_SECCOMP, .type = STRUCT(
        {"seccomp", STRUCT(CALL_MEMBERS, {"ret_data", UINT}, PAD(4))})));

static const struct type stop = {.show_record = show_stop, STRUCT_OF(
    {"op", ENUM_OF(1, stop_kinds)}, {"reserved", HEX8, FIELD_IF_NONZERO},
    {"flags", HEX16, FIELD_IF_NONZERO}, {"arch", ENUM(audit_arches)},
    {"instruction_pointer", ADDR64}, {"stack_pointer", ADDR64},
    {NULL, UNION(64, &stop_kinds, FIELD("op"))})};
#define STOP(way, ...) \
    POINTER(way, SIZED, .target = &stop, .count = ARG(2), .flags = TYPE_TRIMMED, __VA_ARGS__)

static CONSTANTS(requests, "PTRACE_???",
    NAMED(PTRACE_TRACEME, .type = REST(NO_ARGS)),
    NAMED(PTRACE_PEEKTEXT, .type = &peeking),
    NAMED(PTRACE_PEEKDATA, .type = &peeking),
    {"PTRACE_PEEKUSER", K(PTRACE_PEEKUSR), .type = WITH(&port_user_offset, OUT(ADDR))},
    NAMED(PTRACE_POKETEXT, .type = &addresses),
    NAMED(PTRACE_POKEDATA, .type = &addresses),
    {"PTRACE_POKEUSER", K(PTRACE_POKEUSR), .type = WITH(&port_user_offset, ADDR)},
    NAMED(PTRACE_CONT, .type = &resuming),
    NAMED(PTRACE_KILL, .type = &process_alone),
    NAMED(PTRACE_SINGLESTEP, .type = &resuming),
    NAMED(PTRACE_ATTACH, .type = &process_alone),
    NAMED(PTRACE_DETACH, .type = &resuming),
    NAMED(PTRACE_SYSCALL, .type = &resuming),
    NAMED(PTRACE_SYSEMU, .type = &resuming),
    NAMED(PTRACE_SYSEMU_SINGLESTEP, .type = &resuming),
    NAMED(PTRACE_SETOPTIONS, .type = &setting_options),
    NAMED(PTRACE_GETEVENTMSG, .type = WITH(ADDR, OUT(ULONG))),
    NAMED(PTRACE_GETSIGINFO, .type = WITH(ADDR, OUT(&siginfo_type))),
    NAMED(PTRACE_SETSIGINFO, .type = WITH(ADDR, IN(&siginfo_type))),
    NAMED(PTRACE_GETREGSET, .type = &getting_set),
    NAMED(PTRACE_SETREGSET, .type = &setting_set),
    NAMED(PTRACE_SEIZE, .type = &setting_options),
    NAMED(PTRACE_INTERRUPT, .type = &process_alone),
    NAMED(PTRACE_LISTEN, .type = &process_alone),
    NAMED(PTRACE_PEEKSIGINFO, .type = WITH(IN(&peek_range), OUT_ARRAY(&siginfo_type, RESULT))),
    NAMED(PTRACE_GETSIGMASK, .type = WITH(ULONG, SIGSET(OUT, ARG(2)))),
    NAMED(PTRACE_SETSIGMASK, .type = WITH(ULONG, SIGSET(IN, ARG(2)))),
    NAMED(PTRACE_SECCOMP_GET_FILTER,
          .type = WITH(ULONG, IF_VERBOSE(OUT_ARRAY(&seccomp_instruction, RESULT), LATE_ADDR))),
    NAMED(PTRACE_SECCOMP_GET_METADATA,
          .type = WITH(ULONG, POINTER(COMPLETED, SIZED, .target = &filter_metadata, .count = ARG(2),
                                      .least = 8, .flags = TYPE_TRIMMED, .show = show_metadata))),
    NAMED(PTRACE_GET_SYSCALL_INFO, .type = WITH(ULONG, STOP(OUT, .bound = RESULT))),
    NAMED(PTRACE_SET_SYSCALL_INFO, .type = WITH(ULONG, STOP(IN))),

    PORT_PTRACE_REQUESTS
    NAMES(PTRACE_GET_RSEQ_CONFIGURATION, PTRACE_SET_SYSCALL_USER_DISPATCH_CONFIG,
          PTRACE_GET_SYSCALL_USER_DISPATCH_CONFIG));

const struct syscall_row ptrace_syscalls[] = {
    {"ptrace", 0, TYPE(.flags = TYPE_HERALDS, CALL_OF(ULONG,
        {"op", ENUM_OF(WORD, requests)}, {NULL, WORD_CHOICE(&requests, &addresses, 0)}))},
    {0},
};

/* clang-format on */
