/* Scheduling policies, priorities and processors. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/processes.h"

#include <errno.h>
#include <linux/sched.h>
#include <sched.h>
#include <sys/sysinfo.h>

enum {
    FIRST_ATTRIBUTES_SIZE = 48,
    CPU_SET_LIMIT = 1024, /* bytes: the kernel can be built for 8192 processors */
    IO_CLASS_SHIFT = 13
};

/* clang-format off */

static CONSTANTS(policies, "SCHED_???",
    {"SCHED_OTHER", K(SCHED_NORMAL)}, NAMED(SCHED_FIFO), NAMED(SCHED_RR), NAMED(SCHED_BATCH),
    {"SCHED_ISO", 4}, NAMED(SCHED_IDLE), NAMED(SCHED_DEADLINE), NAMED(SCHED_EXT));
static CONSTANTS(attribute_flags, "SCHED_FLAG_???",
    NAMED(SCHED_FLAG_RESET_ON_FORK), NAMED(SCHED_FLAG_RECLAIM), NAMED(SCHED_FLAG_DL_OVERRUN),
    NAMED(SCHED_FLAG_KEEP_POLICY), NAMED(SCHED_FLAG_KEEP_PARAMS),
    NAMED(SCHED_FLAG_UTIL_CLAMP_MIN), NAMED(SCHED_FLAG_UTIL_CLAMP_MAX));
static CONSTANTS(query_flags, "SCHED_GETATTR_FLAG_???", NAMED(SCHED_GETATTR_FLAG_DL_DYNAMIC));
static CONSTANTS(priority_targets, "PRIO_???", NAMES(PRIO_PROCESS, PRIO_PGRP, PRIO_USER));
static CONSTANTS(io_targets, "IOPRIO_WHO_???", ALL(IOPRIO_WHO_));
static CONSTANTS(io_classes, "IOPRIO_CLASS_???",
    NAMES(IOPRIO_CLASS_NONE, IOPRIO_CLASS_RT, IOPRIO_CLASS_BE, IOPRIO_CLASS_IDLE));

/* clang-format on */

static struct value *show_policy(struct decoder *decoder, UNUSED const struct type *type,
                                 uint64_t word)
{
    uint64_t policy = word & ~(uint64_t)SCHED_RESET_ON_FORK;
    if (policy == word || (int)word < 0)
        return show_enum(decoder, &policies, word);
    struct value *both =
        show_joined(decoder, show_text(decoder, "SCHED_RESET_ON_FORK"), "|",
                    show_symbol(decoder, policy, constant_name(&policies, policy)));
    both->number = word;
    return marked(both, MARK_ONE_WORD);
}

static struct value *show_policy_result(struct decoder *decoder, const struct type *type,
                                        uint64_t word)
{
    struct value *policy = show_policy(decoder, type, word);
    if (policy->text)
        add_note(decoder, "policy", marked(policy, MARK_UNLABELLED | MARK_NAMED));
    return show_hex(decoder, word);
}

/* clang-format off */

#define ATTRIBUTES(POLICY, PARAMETER) STRUCT_OF(                                          \
    {"size", UINT}, {"sched_policy", POLICY(ENUM(policies))},                             \
    {"sched_flags", FLAGS_OF(8, attribute_flags)}, {"sched_nice", PARAMETER(INT)},        \
    {"sched_priority", PARAMETER(UINT)}, {"sched_runtime", PARAMETER(U64)},               \
    {"sched_deadline", PARAMETER(U64)}, {"sched_period", PARAMETER(U64)},                 \
    {"sched_util_min", UINT}, {"sched_util_max", UINT})

/* The members that a flag tells the kernel to keep as they are. */
#define KEPT_BY(flag, type) \
    CHOICE(CASES({NULL, SCHED_FLAG_KEEP_PARAMS, SCHED_FLAG_KEEP_PARAMS, VOID}, \
                                         {NULL, flag, flag, VOID}), type, FIELD("sched_flags"))
/* It refuses a negative policy even then. */
#define KEPT_POLICY(type) \
    CHOICE(CASES({NULL, INT32_MIN, INT32_MIN, type}), KEPT_BY(SCHED_FLAG_KEEP_POLICY, type), \
           FIELD("sched_policy"))
#define KEPT_PARAMETER(type) KEPT_BY(SCHED_FLAG_KEEP_PARAMS, type)
#define ALWAYS(type)         type

static const struct type attributes = {ATTRIBUTES(KEPT_POLICY, KEPT_PARAMETER)};
static const struct type present_attributes = {ATTRIBUTES(ALWAYS, ALWAYS)};

/* clang-format on */

/* How much is shown of a struct that says it has `size` bytes: only whole versions of it. */
static size_t shown_size(const struct decoder *decoder, uint64_t size)
{
    size_t whole = type_size(&attributes, decoder->abi);
    if (size >= whole)
        return whole;
    return size < FIRST_ATTRIBUTES_SIZE ? sizeof(uint32_t) : FIRST_ATTRIBUTES_SIZE;
}

static struct value *show_present_attributes(struct decoder *decoder, const struct type *pointer,
                                             uint64_t address)
{
    struct record record;
    if (!fetch_zero_filled(decoder, pointer->target, address, pointer_count(decoder, pointer),
                           &record))
        return show_address(decoder, address);
    record.size = shown_size(decoder, record_number(decoder, &record, "size"));
    return show_members(decoder, &record);
}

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
    struct value *shown = show_copied(decoder, &attributes, bytes, shown_size(decoder, size));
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

/* The kernel ignores the rest of a larger set. */
static size_t processor_set_size(void)
{
    static size_t size;
    if (!size) {
        size = sizeof(cpu_set_t);
        while (size < CPU_SET_LIMIT && 8 * size < (size_t)get_nprocs_conf())
            size *= 2;
    }
    return size;
}

struct value *show_processors(struct decoder *decoder, const struct type *pointer, uint64_t address)
{
    uint8_t bits[CPU_SET_LIMIT];
    uint64_t size = pointer_count(decoder, pointer);
    size_t known = min_u64(size, processor_set_size());
    if (!address || decoder->options->terse || (size && !fetch(decoder, address, bits, known)))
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
    {"who", CHOICE(CASES({NULL, (user) - 2, .type = PID}, {NULL, (user) - 1, .type = PGID}), INT, \
        ARG(0))}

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
        PROCESS, {"attr", OUT_SIZED(&present_attributes, INT_ARG(2), .flags = TYPE_TRIMMED,
                                   .show = show_present_attributes)},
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
