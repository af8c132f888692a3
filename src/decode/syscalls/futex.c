/* Futexes, and what else a threading library tells the kernel. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/processes.h"

/* clang-format off */

static CONSTANTS(bitsets, NULL, NAMED(FUTEX_BITSET_MATCH_ANY));
static CONSTANTS(wake_operations, "FUTEX_OP_???",
    NAMES(FUTEX_OP_SET, FUTEX_OP_ADD, FUTEX_OP_OR, FUTEX_OP_ANDN, FUTEX_OP_XOR));
static CONSTANTS(wake_comparisons, "FUTEX_OP_CMP_???", ALL(FUTEX_OP_CMP_));
static CONSTANTS(futex2_flags, NULL,
    NAMED(FUTEX2_SIZE_U8, 3), NAMED(FUTEX2_SIZE_U16, 3), NAMED(FUTEX2_SIZE_U32, 3),
    NAMED(FUTEX2_SIZE_U64, 3), NAMES(FUTEX2_NUMA, FUTEX2_MPOL, FUTEX2_PRIVATE));

static CONSTANTS(rseq_flags, "RSEQ_FLAG_???",
    NAMES(RSEQ_FLAG_UNREGISTER, RSEQ_FLAG_SLICE_EXT_DEFAULT_ON));
static CONSTANTS(rseq_section_flags, "RSEQ_CS_FLAG_???",
    ENUMERATORS(RSEQ_CS_FLAG_NO_RESTART_ON_PREEMPT));
static CONSTANTS(rseq_cpus, NULL,
    NAMES(RSEQ_CPU_ID_UNINITIALIZED, RSEQ_CPU_ID_REGISTRATION_FAILED));

/* clang-format on */

static struct value *shifted_enum(struct decoder *decoder, const struct constants *names,
                                  uint64_t number, unsigned shift)
{
    const char *name = constant_name(names, number);
    struct value *unnamed =
        commented(show_shifted(decoder, show_hex(decoder, number), shift), names->unknown);
    if (!name)
        return unnamed;
    struct value *named = show_shifted(decoder, show_symbol(decoder, number, name), shift);
    return show_by_style(decoder, named, unnamed, named);
}

static struct value *show_wake_operation(struct decoder *decoder, UNUSED const struct type *type,
                                         uint64_t word)
{
    struct value *parts =
        show_joined(decoder, shifted_enum(decoder, &wake_operations, word >> 28 & 7, 28), "|",
                    show_shifted(decoder, show_hex(decoder, word >> 12 & 0xfff), 12));
    value_add(parts, NULL, shifted_enum(decoder, &wake_comparisons, word >> 24 & 0xf, 24));
    value_add(parts, NULL, show_hex(decoder, word & 0xfff));
    struct value *shift =
        show_shifted(decoder, show_symbol(decoder, 8, "FUTEX_OP_OPARG_SHIFT"), 28);
    return show_joined(decoder, word >> 31 ? shift : NULL, "|", parts);
}

static struct value *show_rseq_section(struct decoder *decoder, const struct type *type,
                                       uint64_t address)
{
    struct value *section = show_pointer(decoder, type, address);
    if (section->kind == VALUE_STRUCT)
        section->comment = arena_printf(decoder->arena, "%#jx", (uintmax_t)address);
    return section;
}

/* The kernel refuses an area that is not aligned, without reading it. */
static struct value *show_if_aligned(struct decoder *decoder, const struct type *type,
                                     uint64_t address)
{
    return address % type->least ? show_address(decoder, address)
                                 : show_pointer(decoder, type, address);
}

static struct value *show_rseq_cpu(struct decoder *decoder, const struct type *type, uint64_t cpu)
{
    const char *name = constant_name(type->constants, cpu);
    return name ? marked(show_symbol(decoder, cpu, name), MARK_RAW_SIGNED)
                : show_unsigned(decoder, (uint32_t)cpu);
}

/* The first form of the area lacks the last byte, which strace then shows as zero. */
static struct value *show_rseq_area(struct decoder *decoder, const struct record *record)
{
    struct value *area = show_members(decoder, record);
    if (record->size < type_size(record->type, decoder->abi))
        value_add(area, "__reserved", show_hex(decoder, 0));
    return area;
}

/* clang-format off */

#define VALUE        {"val", UINT}
#define SECOND_VALUE {"val2", UINT}, {"uaddr2", ADDR}
#define BITSET       {"val3", ENUM(bitsets), .at = ARG(5)}

/* Each has a private form, and some another that waits by the real-time clock. */
#define PRIVATE(name)       (UAPI_##name | K(FUTEX_PRIVATE_FLAG))
#define COMMAND(name, rest) NAMED(name, .type = rest), {#name "_PRIVATE", PRIVATE(name)}
#define TIMED_COMMAND(name, rest) COMMAND(name, rest), \
    {#name "|FUTEX_CLOCK_REALTIME", UAPI_##name | K(FUTEX_CLOCK_REALTIME)}, \
    {#name "_PRIVATE|FUTEX_CLOCK_REALTIME", PRIVATE(name) | K(FUTEX_CLOCK_REALTIME)}

/* The commonest come first, as the agent tries them in this order. */
#define COMMANDS(time) \
    TIMED_COMMAND(FUTEX_WAIT_BITSET, REST(VALUE, {"timeout", IN(time)}, BITSET)), \
    TIMED_COMMAND(FUTEX_WAIT, REST(VALUE, {"timeout", IN(time)})), \
    COMMAND(FUTEX_WAKE, REST(VALUE)), \
    NAMED(FUTEX_FD, .type = REST(VALUE)), {"FUTEX_FD|FUTEX_PRIVATE_FLAG", PRIVATE(FUTEX_FD)}, \
    COMMAND(FUTEX_REQUEUE, REST(VALUE, SECOND_VALUE)), \
    COMMAND(FUTEX_CMP_REQUEUE, REST(VALUE, SECOND_VALUE, {"val3", UINT})), \
    COMMAND(FUTEX_WAKE_OP, REST(VALUE, SECOND_VALUE, {"val3", SHOWN_BY(4, show_wake_operation)})), \
    COMMAND(FUTEX_LOCK_PI, REST({"timeout", IN(time), .at = ARG(3)})), \
    COMMAND(FUTEX_UNLOCK_PI, REST(NO_ARGS)), \
    COMMAND(FUTEX_TRYLOCK_PI, REST(NO_ARGS)), \
    COMMAND(FUTEX_WAKE_BITSET, REST(VALUE, BITSET)), \
    TIMED_COMMAND(FUTEX_WAIT_REQUEUE_PI, REST(VALUE, {"timeout", IN(time)}, {"uaddr2", ADDR})), \
    COMMAND(FUTEX_CMP_REQUEUE_PI, REST(VALUE, SECOND_VALUE, {"val3", UINT})), \
    COMMAND(FUTEX_LOCK_PI2, REST({"timeout", IN(time), .at = ARG(3)})), \
    ALL(FUTEX_UNLOCK_, "*_LIST*")

static CONSTANTS(commands, "FUTEX_???", COMMANDS(TIMESPEC));
static CONSTANTS(commands64, "FUTEX_???", COMMANDS(TIMESPEC64));

#define FUTEX(table) CALL(ULONG, {"uaddr", ADDR}, {"futex_op", ENUM(table)}, {NULL, CHOICE(&(table), \
    REST(VALUE, {"timeout", ADDR}, {"uaddr2", ADDR}, {"val3", HEX}), ARG(1), .mask = 127)})

static const struct type waiter = {STRUCT_OF(
    {"val", HEX64}, {"uaddr", ADDR64}, {"flags", FLAGS(futex2_flags)},
    {"__reserved", HEX, FIELD_IF_NONZERO})};

static const struct type rseq_section = {STRUCT_OF(
    {"version", UINT}, {"flags", FLAGS(rseq_section_flags)}, {"start_ip", HEX64},
    {"post_commit_offset", HEX64}, {"abort_ip", HEX64})};

#define RSEQ_CPU SHOWN_BY(4, show_rseq_cpu, .flags = TYPE_SIGNED, .constants = &rseq_cpus)
static const struct type rseq_area = {.flags = TYPE_PACKED, .show_record = show_rseq_area, STRUCT_OF(
    {"cpu_id_start", RSEQ_CPU}, {"cpu_id", RSEQ_CPU},
    {"rseq_cs", IN(&rseq_section, .width = 8, .show = show_rseq_section)},
    {"flags", FLAGS(rseq_section_flags)}, {"node_id", UINT}, {"mm_cid", UINT},
    {"slice_ctrl", STRUCT({"request", U8}, {"granted", U8}, {"__reserved", HEX16})},
    {"__reserved", HEX8})};

#define DEADLINE {"timeout", IN(TIMESPEC64)}, {"clockid", CLOCK_ID}
#define MASK     {"mask", ENUM_OF(WORD, bitsets)}

const struct syscall_row futex_syscalls[] = {
    {"futex", 0, FUTEX(commands)},
    {"futex_time64", 0, FUTEX(commands64)},
    SYSCALL("futex_waitv", 0, ULONG,
        {"waiters", IN_ARRAY(&waiter, INT_ARG(1))}, {"nr_futexes", UINT}, {"flags", HEX}, DEADLINE),
    SYSCALL("futex_wake", 0, ULONG, {"uaddr", ADDR}, MASK, {"nr", INT}, {"flags", FLAGS(futex2_flags)}),
    SYSCALL("futex_wait", 0, ULONG,
        {"uaddr", ADDR}, {"val", ULONG}, MASK, {"flags", FLAGS(futex2_flags)}, DEADLINE),
    SYSCALL("futex_requeue", 0, ULONG,
        {"waiters", IN_ARRAY(&waiter, FIXED(2))}, {"flags", HEX}, {"nr_wake", INT}, {"nr_requeue", INT}),

    SYSCALL("set_tid_address", 0, PID, {"tidptr", ADDR}),
    SYSCALL("set_robust_list", 0, ULONG, {"addr", ADDR}, {"length", ULONG}),
    SYSCALL("get_robust_list", 0, ULONG, {"pid", PID}, {"head_ptr", OUT(ADDR)}, {"len_ptr", OUT(ULONG)}),
    SYSCALL("rseq", 0, ULONG,
        {"rseq", IN_SIZED(&rseq_area, INT_ARG(1), .least = 32, .flags = TYPE_TRIMMED,
                          .show = show_if_aligned)}, {"rseq_len", UINT},
        {"flags", FLAGS(rseq_flags)}, {"sig", HEX}),
    SYSCALL("rseq_slice_yield", 0, ULONG, NO_ARGS),
    {0},
};
