/* perf_event_open. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/security.h"

#include <errno.h>

/* clang-format off */

static CONSTANTS(hardware_events, "PERF_COUNT_HW_???", ENUMERATORS(PERF_COUNT_HW_CPU_CYCLES));

static CONSTANTS(software_events, "PERF_COUNT_SW_???", ALL(PERF_COUNT_SW_));

static CONSTANTS(caches, "PERF_COUNT_HW_CACHE_???", ENUMERATORS(PERF_COUNT_HW_CACHE_L1D));
static CONSTANTS(cache_operations, "PERF_COUNT_HW_CACHE_OP_???", ALL(PERF_COUNT_HW_CACHE_OP_));
static CONSTANTS(cache_results, "PERF_COUNT_HW_CACHE_RESULT_???",
    NAMES(PERF_COUNT_HW_CACHE_RESULT_ACCESS, PERF_COUNT_HW_CACHE_RESULT_MISS));

static CONSTANTS(sizes, "PERF_ATTR_SIZE_???", ALL(PERF_ATTR_SIZE_));

static CONSTANTS(sample_parts, "PERF_SAMPLE_???", ENUMERATORS(PERF_SAMPLE_IP));

static CONSTANTS(sampled_branches, "PERF_SAMPLE_BRANCH_???", ENUMERATORS(PERF_SAMPLE_BRANCH_USER));

static CONSTANTS(read_formats, "PERF_FORMAT_???", ALL(PERF_FORMAT_));

static CONSTANTS(breakpoint_types, "HW_BREAKPOINT_???", ENUMERATORS(HW_BREAKPOINT_EMPTY));

static CONSTANTS(open_event_flags, "PERF_FLAG_???", ALL(PERF_FLAG_));

/* The struct's one-bit members, from bit 0. precise_ip has two bits. */
static const char *const switches[] = {
    "disabled", "inherit", "pinned", "exclusive", "exclude_user", "exclude_kernel", "exclude_hv",
    "exclude_idle", "mmap", "comm", "freq", "inherit_stat", "enable_on_exec", "task", "watermark",
    "precise_ip", NULL, "mmap_data", "sample_id_all", "exclude_host", "exclude_guest",
    "exclude_callchain_kernel", "exclude_callchain_user", "mmap2", "comm_exec", "use_clockid",
    "context_switch", "write_backward", "namespaces", "ksymbol", "bpf_event", "aux_output",
    "cgroup", "text_poke", "build_id", "inherit_thread", "remove_on_exec", "sigtrap"};

/* clang-format on */

enum {
    SWITCH_FREQUENCY = 1 << 10,
    SWITCH_WATERMARK = 1 << 14,
    PRECISION_SHIFT = 15,
    SWITCH_CLOCK = 1 << 25,
    ABBREVIATED_SIZE = 48,
    FIRST_SIZE = 64
};

static struct value *show_switches(struct decoder *decoder, UNUSED const struct type *type,
                                   uint64_t bits)
{
    static const char *const skids[] = {"arbitrary skid", "constant skid",
                                        "requested to have 0 skid", "must have 0 skid"};
    struct value *members = show_empty(decoder, VALUE_STRUCT);
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        uint64_t from_here = bits >> i;
        if (i == PRECISION_SHIFT)
            value_add(members, switches[i],
                      commented(show_unsigned(decoder, from_here & 3), skids[from_here & 3]));
        else if (switches[i] && (from_here & 1 || decoder->options->unabbreviated))
            value_add(members, switches[i], show_unsigned(decoder, from_here & 1));
    }
    uint64_t unknown = bits >> COUNT_OF(switches);
    if (unknown)
        value_add(members, "__reserved_1", commented(show_hex(decoder, unknown), "Bits 63..38"));
    return members;
}

static struct value *show_aux_action(struct decoder *decoder, UNUSED const struct type *type,
                                     uint64_t bits)
{
    struct value *members = show_empty(decoder, VALUE_STRUCT);
    value_add(members, "aux_start_paused", show_unsigned(decoder, bits & 1));
    value_add(members, "aux_pause", show_unsigned(decoder, bits >> 1 & 1));
    value_add(members, "aux_resume", show_unsigned(decoder, bits >> 2 & 1));
    if (bits >> 3)
        value_add(members, "__reserved_3",
                  commented(show_hex(decoder, bits >> 3), "Bits 931..959"));
    return members;
}

static struct value *show_breakpoint_type(struct decoder *decoder, const struct type *type,
                                          uint64_t access)
{
    /* Executing cannot be watched together with reading or writing. */
    if (access > K(HW_BREAKPOINT_X) && access <= K(HW_BREAKPOINT_INVALID))
        return commented(show_symbol(decoder, access, NULL), "HW_BREAKPOINT_INVALID");
    return show_enum(decoder, type->constants, access);
}

static struct value *show_stack_limit(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t both)
{
    unsigned reserved = (unsigned)(both >> 16);
    return commented(show_unsigned(decoder, (uint16_t)both),
                     reserved ? arena_printf(decoder->arena, "bytes 110..111: %#x", reserved)
                              : NULL);
}

/* The upper half of a hardware event says which unit counts it. */
static struct value *with_unit(struct decoder *decoder, uint64_t config, struct value *event)
{
    uint64_t unit = config >> 32;
    return show_joined(decoder, unit ? show_shifted(decoder, show_hex(decoder, unit), 32) : NULL,
                       "|", event);
}

static struct value *show_hardware_event(struct decoder *decoder, UNUSED const struct type *type,
                                         uint64_t config)
{
    return with_unit(decoder, config, show_enum(decoder, &hardware_events, (uint32_t)config));
}

static struct value *show_cache_event(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t config)
{
    uint8_t unknown = (uint8_t)(config >> 24);
    struct value *parts[] = {
        unknown ? show_shifted(decoder, show_hex(decoder, unknown), 24) : NULL,
        show_shifted(decoder, show_enum(decoder, &cache_results, config >> 16 & 0xff), 16),
        show_shifted(decoder, show_enum(decoder, &cache_operations, config >> 8 & 0xff), 8),
        show_enum(decoder, &caches, config & 0xff),
    };
    struct value *event = NULL;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        event = show_joined(decoder, event, "|", parts[i]);
    return with_unit(decoder, config, event);
}

/* clang-format off */

static CONSTANTS(event_types, "PERF_TYPE_???",
    NAMED(PERF_TYPE_HARDWARE, .type = SHOWN_BY(8, show_hardware_event)),
    NAMED(PERF_TYPE_SOFTWARE, .type = ENUM_OF(8, software_events)),
    NAMED(PERF_TYPE_TRACEPOINT, .type = U64),
    NAMED(PERF_TYPE_HW_CACHE, .type = SHOWN_BY(8, show_cache_event)),
    NAMED(PERF_TYPE_RAW), NAMED(PERF_TYPE_BREAKPOINT));

/* A union of two names for one number. */
#define EITHER(bit, type, if_set, if_clear) \
    IF_ANY(bit, STRUCT({if_set, type}), STRUCT({if_clear, type}), FIELD("switches"))

static const struct type breakpoint_or_configs = {
    .kind = TYPE_CHOICE,
    .selector = FIELD("type"),
    .target = TYPE(.flags = TYPE_PACKED, STRUCT_OF(PAD(4), {"config1", HEX64}, {"config2", HEX64})),
    .constants = CASES({NULL, K(PERF_TYPE_BREAKPOINT), .type = TYPE(.flags = TYPE_PACKED, STRUCT_OF(
        {"bp_type", SHOWN_BY(4, show_breakpoint_type, .constants = &breakpoint_types)},
        {"bp_addr", HEX64}, {"bp_len", U64}))})};

static const struct type event_attributes = {STRUCT_OF(
    {"type", ENUM(event_types)}, {"size", ENUM(sizes)},
    {"config", CHOICE(&event_types, HEX64, FIELD("type"))},
    {NULL, EITHER(SWITCH_FREQUENCY, U64, "sample_freq", "sample_period")},
    {"sample_type", FLAGS_OF(8, sample_parts)}, {"read_format", FLAGS_OF(8, read_formats)},
    {"switches", U64, FIELD_HIDDEN}, {NULL, SHOWN_BY(8, show_switches), .at = FIXED(40)},
    {NULL, EITHER(SWITCH_WATERMARK, UINT, "wakeup_watermark", "wakeup_events"), FIELD_VERBOSE},
    {NULL, &breakpoint_or_configs, FIELD_VERBOSE},
    {"branch_sample_type",
     IF_ANY(K(PERF_SAMPLE_BRANCH_STACK), FLAGS_OF(8, sampled_branches), VOID, FIELD("sample_type")),
     FIELD_VERBOSE},
    {"sample_regs_user", HEX64, FIELD_VERBOSE},
    {"sample_stack_user", IF_ANY(K(PERF_SAMPLE_STACK_USER), HEX, VOID, FIELD("sample_type")),
     FIELD_VERBOSE},
    {"clockid", IF_ANY(SWITCH_CLOCK, CLOCK_ID, VOID, FIELD("switches")), FIELD_VERBOSE},
    {"sample_regs_intr", HEX64, FIELD_VERBOSE}, {"aux_watermark", UINT, FIELD_VERBOSE},
    {"sample_max_stack", SHOWN_BY(4, show_stack_limit), FIELD_VERBOSE},
    {"aux_sample_size", UINT, FIELD_VERBOSE},
    {NULL, SHOWN_BY(4, show_aux_action), FIELD_VERBOSE}, {"sig_data", HEX64, FIELD_VERBOSE},
    {"config3", HEX64, FIELD_VERBOSE}, {"config4", HEX64, FIELD_VERBOSE})};

/* clang-format on */

/* With E2BIG the kernel writes back the size that it wants. */
static struct value *show_wanted_size(struct decoder *decoder, target_addr address)
{
    uint64_t size;
    if (decoder->error != E2BIG ||
        !fetch_number(decoder, address + sizeof(uint32_t), sizeof(uint32_t), &size))
        return NULL;
    struct value *members = show_empty(decoder, VALUE_STRUCT);
    value_add(members, "size", marked(show_enum(decoder, &sizes, size), MARK_AMENDS));
    return members;
}

/* The struct gives its own size, or 0 for that of its first version. */
static struct value *show_attributes(struct decoder *decoder, UNUSED const struct type *type,
                                     uint64_t address)
{
    uint64_t size;
    if (decoder->exiting)
        return show_wanted_size(decoder, address);
    if (!address || !fetch_number(decoder, address + sizeof(uint32_t), sizeof(uint32_t), &size) ||
        (size && size < FIRST_SIZE))
        return show_address(decoder, address);
    struct record record;
    if (!decoder->options->unabbreviated)
        size = ABBREVIATED_SIZE;
    if (!fetch_zero_filled(decoder, &event_attributes, address, size ? size : FIRST_SIZE, &record))
        return show_address(decoder, address);
    struct value *attributes = show_members(decoder, &record);
    if (size > record.size)
        value_add(attributes, NULL, show_empty(decoder, VALUE_MORE));
    return attributes;
}

const struct type perf_attributes_type = {.kind = TYPE_POINTER, .show = show_attributes};
static const struct type new_attributes = {
    TYPE_POINTER, TYPE_HERALDS, .direction = DIRECTION_COMPLETED, .show = show_attributes};

const struct syscall_row perf_syscalls[] = {
    SYSCALL("perf_event_open", CLASS_DESC, FD, {"attr", &new_attributes},
            {"pid", IF_ANY(K(PERF_FLAG_PID_CGROUP), INT, EXTRA_ID(PID), ARG(4))}, {"cpu", INT},
            {"group_fd", FD}, {"flags", FLAGS_OF(WORD, open_event_flags)}),
    {0},
};
