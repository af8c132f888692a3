/* Scheduling policies, priorities and processors. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

#include <errno.h>
#include <linux/sched.h>

enum {
    FIRST_ATTRIBUTES_SIZE = 48,
    CPU_SET_LIMIT = 1024, /* bytes: the kernel can be built for 8192 processors */
    IO_CLASS_SHIFT = 13
};

/* clang-format off */

static CONSTANTS(policies, "SCHED_???",
    {"SCHED_OTHER", 0}, {"SCHED_FIFO", 1}, {"SCHED_RR", 2}, {"SCHED_BATCH", 3}, {"SCHED_ISO", 4},
    {"SCHED_IDLE", 5}, {"SCHED_DEADLINE", 6}, {"SCHED_EXT", 7});
static CONSTANTS(attribute_flags, "SCHED_FLAG_???",
    {"SCHED_FLAG_RESET_ON_FORK", 0x1}, {"SCHED_FLAG_RECLAIM", 0x2}, {"SCHED_FLAG_DL_OVERRUN", 0x4},
    {"SCHED_FLAG_KEEP_POLICY", 0x8}, {"SCHED_FLAG_KEEP_PARAMS", 0x10},
    {"SCHED_FLAG_UTIL_CLAMP_MIN", 0x20}, {"SCHED_FLAG_UTIL_CLAMP_MAX", 0x40});
static CONSTANTS(query_flags, "SCHED_GETATTR_FLAG_???", {"SCHED_GETATTR_FLAG_DL_DYNAMIC", 1});
static CONSTANTS(priority_targets, "PRIO_???",
    {"PRIO_PROCESS", 0}, {"PRIO_PGRP", 1}, {"PRIO_USER", 2});
static CONSTANTS(io_targets, "IOPRIO_WHO_???",
    {"IOPRIO_WHO_PROCESS", 1}, {"IOPRIO_WHO_PGRP", 2}, {"IOPRIO_WHO_USER", 3});
static CONSTANTS(io_classes, "IOPRIO_CLASS_???",
    {"IOPRIO_CLASS_NONE", 0}, {"IOPRIO_CLASS_RT", 1}, {"IOPRIO_CLASS_BE", 2},
    {"IOPRIO_CLASS_IDLE", 3});

/* clang-format on */

static struct value *show_policy(struct decoder *decoder, UNUSED const struct type *type,
                                 uint64_t word)
{
    uint64_t policy = word & ~(uint64_t)SCHED_RESET_ON_FORK;
    if (policy == word || !constant_name(&policies, policy))
        return show_enum(decoder, &policies, word);
    return show_joined(decoder, show_symbol(decoder, SCHED_RESET_ON_FORK, "SCHED_RESET_ON_FORK"),
                       "|", show_enum(decoder, &policies, policy));
}

static struct value *show_policy_result(struct decoder *decoder, const struct type *type,
                                        uint64_t word)
{
    add_note(decoder, "policy", marked(show_policy(decoder, type, word), MARK_UNLABELLED));
    return show_hex(decoder, word);
}

/* clang-format off */

/* The members that a flag tells the kernel to keep as they are. */
#define KEPT_BY(flag, type) \
    CHOICE(CASES({NULL, flag, flag, VOID}), type, FIELD("sched_flags"))
#define PARAMETER(type) KEPT_BY(SCHED_FLAG_KEEP_PARAMS, type)

static const struct type attributes = {STRUCT_OF(
    {"size", UINT}, {"sched_policy", KEPT_BY(SCHED_FLAG_KEEP_POLICY, ENUM(policies))},
    {"sched_flags", FLAGS_OF(8, attribute_flags)}, {"sched_nice", PARAMETER(INT)},
    {"sched_priority", PARAMETER(UINT)}, {"sched_runtime", PARAMETER(U64)},
    {"sched_deadline", PARAMETER(U64)}, {"sched_period", PARAMETER(U64)},
    {"sched_util_min", UINT}, {"sched_util_max", UINT})};

/* clang-format on */

static struct value *show_new_attributes(struct decoder *decoder, UNUSED const struct type *type,
                                         uint64_t address)
{
    uint32_t size;
    if (!fetch(decoder, address, &size, sizeof size))
        return show_address(decoder, address);
    if (!size)
        size = FIRST_ATTRIBUTES_SIZE;
    size_t known = size < FIRST_ATTRIBUTES_SIZE
                       ? sizeof size
                       : min_u64(size, type_size(&attributes, decoder->abi));
    uint8_t *bytes = arena_alloc(decoder->arena, known);
    if (!fetch(decoder, address, bytes, known))
        return show_address(decoder, address);
    struct value *shown = show_copied(decoder, &attributes, bytes, known);
    if (size > type_size(&attributes, decoder->abi))
        value_add(shown, NULL, show_empty(decoder, VALUE_MORE));
    return shown;
}

/* With E2BIG the kernel writes back the size that it wants. */
static void finish_setattr(struct decoder *decoder)
{
    uint32_t size;
    if (decoder->error == E2BIG && fetch(decoder, argument(decoder, 1), &size, sizeof size))
        add_argument(decoder, "attr",
                     marked(show_copied(decoder, &attributes, &size, sizeof size), MARK_AMENDS));
    if (decoder->exiting)
        add_argument(decoder, "flags", show_as(decoder, HEX, argument(decoder, 2)));
}

struct value *show_processors(struct decoder *decoder, const struct type *pointer, uint64_t address)
{
    uint8_t bits[CPU_SET_LIMIT];
    uint64_t size = pointer_count(decoder, pointer);
    size_t known = min_u64(size, sizeof bits);
    if (!address || (size && !fetch(decoder, address, bits, known)))
        return show_address(decoder, address);
    struct value *set = show_empty(decoder, VALUE_SET);
    for (size_t cpu = 0; cpu < 8 * known; cpu++)
        if (bits[cpu / 8] >> cpu % 8 & 1)
            value_add(set, NULL, show_unsigned(decoder, cpu));
    if (known < size)
        value_add(set, NULL, show_empty(decoder, VALUE_MORE));
    return set;
}

static struct value *show_priority_parts(struct decoder *decoder, uint64_t word)
{
    struct value *priority = show_macro(decoder, "IOPRIO_PRIO_VALUE",
                                        show_enum(decoder, &io_classes, word >> IO_CLASS_SHIFT));
    value_add(priority, NULL, show_unsigned(decoder, word % (1 << IO_CLASS_SHIFT)));
    return priority;
}

struct value *show_io_priority(struct decoder *decoder, const struct type *type, uint64_t word)
{
    struct value *number = show_as(decoder, type->width == sizeof(int) ? INT : HEX, word);
    struct value *opened = show_joined(decoder, number, " /* ", show_priority_parts(decoder, word));
    return show_by_style(decoder, opened->last, number,
                         show_joined(decoder, opened, " */", show_text(decoder, "")));
}

static struct value *show_io_priority_result(struct decoder *decoder,
                                             UNUSED const struct type *type, uint64_t word)
{
    struct value *parts = show_priority_parts(decoder, word);
    struct value *note = show_by_style(decoder, parts, show_empty(decoder, VALUE_MORE), parts);
    add_note(decoder, "ioprio", marked(note, MARK_UNLABELLED));
    return show_unsigned(decoder, word);
}

/* clang-format off */

#define PROCESS    {"pid", PID}
#define PARAMETERS STRUCT({"sched_priority", INT})
/* `user` is the value of `which` that makes `who` a user, and not a process or its group. */
/* In both tables a process, a group and a user follow one another. */
#define TARGET(targets, user) \
    {"which", ENUM(targets)}, \
    {"who", CHOICE(CASES({NULL, (user) - 2, .type = PID}, {NULL, (user) - 1, .type = PGID}), INT, ARG(0))}

const struct syscall_row scheduling_syscalls[] = {
    SYSCALL("sched_yield", 0, ULONG, NO_ARGS),
    SYSCALL("sched_setparam", 0, ULONG, PROCESS, {"param", IN(PARAMETERS)}),
    SYSCALL("sched_getparam", 0, ULONG, PROCESS, {"param", OUT(PARAMETERS)}),
    SYSCALL("sched_setscheduler", 0, ULONG,
        PROCESS, {"policy", SHOWN_BY(4, show_policy)}, {"param", IN(PARAMETERS)}),
    SYSCALL("sched_getscheduler", 0, SHOWN_BY(WORD, show_policy_result), PROCESS),
    SYSCALL("sched_get_priority_max sched_get_priority_min", 0, ULONG, {"policy", ENUM(policies)}),
    SYSCALL("sched_rr_get_interval", 0, ULONG, PROCESS, {"tp", OUT(TIMESPEC)}),
    SYSCALL("sched_rr_get_interval_time64", 0, ULONG, PROCESS, {"tp", OUT(TIMESPEC64)}),
    {"sched_setattr", 0, TYPE(.finish = finish_setattr, CALL_OF(ULONG,
        PROCESS, {"attr", HOOK(IN, show_new_attributes)}, {"flags", HEX, FIELD_HIDDEN}))},
    SYSCALL("sched_getattr", 0, ULONG,
        PROCESS, {"attr", OUT_SIZED(&attributes, INT_ARG(2), .flags = TYPE_TRIMMED)},
        {"size", UINT}, {"flags", FLAGS(query_flags)}),

    SYSCALL("sched_setaffinity", 0, ULONG, PROCESS,
        {"cpusetsize", UINT}, {"mask", CPU_MASK(IN, INT_ARG(1))}),
    SYSCALL("sched_getaffinity", 0, ULONG, PROCESS,
        {"cpusetsize", UINT}, {"mask", CPU_MASK(OUT, RESULT)}),
    SYSCALL("getcpu", 0, ULONG, {"cpu", OUT(UINT)}, {"node", OUT(UINT)}, {"tcache", ADDR}),

    SYSCALL("nice", 0, ULONG, {"inc", INT}),
    SYSCALL("getpriority", 0, ULONG, TARGET(priority_targets, 2)),
    SYSCALL("setpriority", 0, ULONG, TARGET(priority_targets, 2), {"prio", INT}),
    SYSCALL("ioprio_get", 0, SHOWN_BY(WORD, show_io_priority_result), TARGET(io_targets, 3)),
    SYSCALL("ioprio_set", 0, ULONG,
        TARGET(io_targets, 3), {"ioprio", SHOWN_BY(4, show_io_priority)}),
    {0},
};
