/* perf_event_open. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

/* clang-format off */

static CONSTANTS(hardware_events, "PERF_COUNT_HW_???",
    {"PERF_COUNT_HW_CPU_CYCLES", 0}, {"PERF_COUNT_HW_INSTRUCTIONS", 1},
    {"PERF_COUNT_HW_CACHE_REFERENCES", 2}, {"PERF_COUNT_HW_CACHE_MISSES", 3},
    {"PERF_COUNT_HW_BRANCH_INSTRUCTIONS", 4}, {"PERF_COUNT_HW_BRANCH_MISSES", 5},
    {"PERF_COUNT_HW_BUS_CYCLES", 6}, {"PERF_COUNT_HW_STALLED_CYCLES_FRONTEND", 7},
    {"PERF_COUNT_HW_STALLED_CYCLES_BACKEND", 8}, {"PERF_COUNT_HW_REF_CPU_CYCLES", 9});

static CONSTANTS(software_events, "PERF_COUNT_SW_???",
    {"PERF_COUNT_SW_CPU_CLOCK", 0}, {"PERF_COUNT_SW_TASK_CLOCK", 1},
    {"PERF_COUNT_SW_PAGE_FAULTS", 2}, {"PERF_COUNT_SW_CONTEXT_SWITCHES", 3},
    {"PERF_COUNT_SW_CPU_MIGRATIONS", 4}, {"PERF_COUNT_SW_PAGE_FAULTS_MIN", 5},
    {"PERF_COUNT_SW_PAGE_FAULTS_MAJ", 6}, {"PERF_COUNT_SW_ALIGNMENT_FAULTS", 7},
    {"PERF_COUNT_SW_EMULATION_FAULTS", 8}, {"PERF_COUNT_SW_DUMMY", 9},
    {"PERF_COUNT_SW_BPF_OUTPUT", 10}, {"PERF_COUNT_SW_CGROUP_SWITCHES", 11});

static CONSTANTS(caches, "PERF_COUNT_HW_CACHE_???",
    {"PERF_COUNT_HW_CACHE_L1D", 0}, {"PERF_COUNT_HW_CACHE_L1I", 1}, {"PERF_COUNT_HW_CACHE_LL", 2},
    {"PERF_COUNT_HW_CACHE_DTLB", 3}, {"PERF_COUNT_HW_CACHE_ITLB", 4},
    {"PERF_COUNT_HW_CACHE_BPU", 5}, {"PERF_COUNT_HW_CACHE_NODE", 6});
static CONSTANTS(cache_operations, "PERF_COUNT_HW_CACHE_OP_???",
    {"PERF_COUNT_HW_CACHE_OP_READ", 0}, {"PERF_COUNT_HW_CACHE_OP_WRITE", 1},
    {"PERF_COUNT_HW_CACHE_OP_PREFETCH", 2});
static CONSTANTS(cache_results, "PERF_COUNT_HW_CACHE_RESULT_???",
    {"PERF_COUNT_HW_CACHE_RESULT_ACCESS", 0}, {"PERF_COUNT_HW_CACHE_RESULT_MISS", 1});

static CONSTANTS(sizes, "PERF_ATTR_SIZE_???",
    {"PERF_ATTR_SIZE_VER0", 64}, {"PERF_ATTR_SIZE_VER1", 72}, {"PERF_ATTR_SIZE_VER2", 80},
    {"PERF_ATTR_SIZE_VER3", 96}, {"PERF_ATTR_SIZE_VER4", 104}, {"PERF_ATTR_SIZE_VER5", 112},
    {"PERF_ATTR_SIZE_VER6", 120}, {"PERF_ATTR_SIZE_VER7", 128}, {"PERF_ATTR_SIZE_VER8", 136},
    {"PERF_ATTR_SIZE_VER9", 144});

static CONSTANTS(sample_parts, "PERF_SAMPLE_???",
    {"PERF_SAMPLE_IP", 0x1}, {"PERF_SAMPLE_TID", 0x2}, {"PERF_SAMPLE_TIME", 0x4},
    {"PERF_SAMPLE_ADDR", 0x8}, {"PERF_SAMPLE_READ", 0x10}, {"PERF_SAMPLE_CALLCHAIN", 0x20},
    {"PERF_SAMPLE_ID", 0x40}, {"PERF_SAMPLE_CPU", 0x80}, {"PERF_SAMPLE_PERIOD", 0x100},
    {"PERF_SAMPLE_STREAM_ID", 0x200}, {"PERF_SAMPLE_RAW", 0x400},
    {"PERF_SAMPLE_BRANCH_STACK", 0x800}, {"PERF_SAMPLE_REGS_USER", 0x1000},
    {"PERF_SAMPLE_STACK_USER", 0x2000}, {"PERF_SAMPLE_WEIGHT", 0x4000},
    {"PERF_SAMPLE_DATA_SRC", 0x8000}, {"PERF_SAMPLE_IDENTIFIER", 0x10000},
    {"PERF_SAMPLE_TRANSACTION", 0x20000}, {"PERF_SAMPLE_REGS_INTR", 0x40000},
    {"PERF_SAMPLE_PHYS_ADDR", 0x80000}, {"PERF_SAMPLE_AUX", 0x100000},
    {"PERF_SAMPLE_CGROUP", 0x200000}, {"PERF_SAMPLE_DATA_PAGE_SIZE", 0x400000},
    {"PERF_SAMPLE_CODE_PAGE_SIZE", 0x800000}, {"PERF_SAMPLE_WEIGHT_STRUCT", 0x1000000});

static CONSTANTS(sampled_branches, "PERF_SAMPLE_BRANCH_???",
    {"PERF_SAMPLE_BRANCH_USER", 0x1}, {"PERF_SAMPLE_BRANCH_KERNEL", 0x2},
    {"PERF_SAMPLE_BRANCH_HV", 0x4}, {"PERF_SAMPLE_BRANCH_ANY", 0x8},
    {"PERF_SAMPLE_BRANCH_ANY_CALL", 0x10}, {"PERF_SAMPLE_BRANCH_ANY_RETURN", 0x20},
    {"PERF_SAMPLE_BRANCH_IND_CALL", 0x40}, {"PERF_SAMPLE_BRANCH_ABORT_TX", 0x80},
    {"PERF_SAMPLE_BRANCH_IN_TX", 0x100}, {"PERF_SAMPLE_BRANCH_NO_TX", 0x200},
    {"PERF_SAMPLE_BRANCH_COND", 0x400}, {"PERF_SAMPLE_BRANCH_CALL_STACK", 0x800},
    {"PERF_SAMPLE_BRANCH_IND_JUMP", 0x1000}, {"PERF_SAMPLE_BRANCH_CALL", 0x2000},
    {"PERF_SAMPLE_BRANCH_NO_FLAGS", 0x4000}, {"PERF_SAMPLE_BRANCH_NO_CYCLES", 0x8000},
    {"PERF_SAMPLE_BRANCH_TYPE_SAVE", 0x10000}, {"PERF_SAMPLE_BRANCH_HW_INDEX", 0x20000},
    {"PERF_SAMPLE_BRANCH_PRIV_SAVE", 0x40000}, {"PERF_SAMPLE_BRANCH_COUNTERS", 0x80000});

static CONSTANTS(read_formats, "PERF_FORMAT_???",
    {"PERF_FORMAT_TOTAL_TIME_ENABLED", 0x1}, {"PERF_FORMAT_TOTAL_TIME_RUNNING", 0x2},
    {"PERF_FORMAT_ID", 0x4}, {"PERF_FORMAT_GROUP", 0x8}, {"PERF_FORMAT_LOST", 0x10});

static CONSTANTS(breakpoint_types, "HW_BREAKPOINT_???",
    {"HW_BREAKPOINT_EMPTY", 0}, {"HW_BREAKPOINT_R", 1}, {"HW_BREAKPOINT_W", 2},
    {"HW_BREAKPOINT_RW", 3}, {"HW_BREAKPOINT_X", 4}, {"HW_BREAKPOINT_INVALID", 7});

static CONSTANTS(open_event_flags, "PERF_FLAG_???",
    {"PERF_FLAG_FD_NO_GROUP", 0x1}, {"PERF_FLAG_FD_OUTPUT", 0x2}, {"PERF_FLAG_PID_CGROUP", 0x4},
    {"PERF_FLAG_FD_CLOEXEC", 0x8});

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
    SAMPLE_BRANCHES = 1 << 11,
    SAMPLE_USER_STACK = 1 << 13,
    TYPE_BREAKPOINT = 5,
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

static struct value *shifted(struct decoder *decoder, struct value *value, unsigned shift)
{
    return show_joined(decoder, value, "<<", show_unsigned(decoder, shift));
}

/* The upper half of a hardware event says which unit counts it. */
static struct value *with_unit(struct decoder *decoder, uint64_t config, struct value *event)
{
    uint64_t unit = config >> 32;
    return show_joined(decoder, unit ? shifted(decoder, show_hex(decoder, unit), 32) : NULL, "|",
                       event);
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
        unknown ? shifted(decoder, show_hex(decoder, unknown), 24) : NULL,
        shifted(decoder, show_enum(decoder, &cache_results, config >> 16 & 0xff), 16),
        shifted(decoder, show_enum(decoder, &cache_operations, config >> 8 & 0xff), 8),
        show_enum(decoder, &caches, config & 0xff),
    };
    struct value *event = NULL;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        event = show_joined(decoder, event, "|", parts[i]);
    return with_unit(decoder, config, event);
}

/* clang-format off */

static CONSTANTS(event_types, "PERF_TYPE_???",
    {"PERF_TYPE_HARDWARE", 0, .type = SHOWN_BY(8, show_hardware_event)},
    {"PERF_TYPE_SOFTWARE", 1, .type = ENUM_OF(8, software_events)},
    {"PERF_TYPE_TRACEPOINT", 2, .type = U64},
    {"PERF_TYPE_HW_CACHE", 3, .type = SHOWN_BY(8, show_cache_event)},
    {"PERF_TYPE_RAW", 4}, {"PERF_TYPE_BREAKPOINT", TYPE_BREAKPOINT});

/* A union of two names for one number. */
#define EITHER(bit, type, if_set, if_clear) \
    IF_ANY(bit, STRUCT({if_set, type}), STRUCT({if_clear, type}), FIELD("switches"))

static const struct type breakpoint_or_configs = {
    .kind = TYPE_CHOICE,
    .selector = FIELD("type"),
    .target = TYPE(.flags = TYPE_PACKED, STRUCT_OF(PAD(4), {"config1", HEX64}, {"config2", HEX64})),
    .constants = CASES({NULL, TYPE_BREAKPOINT, .type = TYPE(.flags = TYPE_PACKED, STRUCT_OF(
        {"bp_type", ENUM(breakpoint_types)}, {"bp_addr", HEX64}, {"bp_len", U64}))})};

static const struct type event_attributes = {STRUCT_OF(
    {"type", ENUM(event_types)}, {"size", ENUM(sizes)},
    {"config", CHOICE(&event_types, HEX64, FIELD("type"))},
    {NULL, EITHER(SWITCH_FREQUENCY, U64, "sample_freq", "sample_period")},
    {"sample_type", FLAGS_OF(8, sample_parts)}, {"read_format", FLAGS_OF(8, read_formats)},
    {"switches", U64, FIELD_HIDDEN}, {NULL, SHOWN_BY(8, show_switches), .at = FIXED(40)},
    {NULL, EITHER(SWITCH_WATERMARK, UINT, "wakeup_watermark", "wakeup_events"), FIELD_VERBOSE},
    {NULL, &breakpoint_or_configs, FIELD_VERBOSE},
    {"branch_sample_type",
     IF_ANY(SAMPLE_BRANCHES, FLAGS_OF(8, sampled_branches), VOID, FIELD("sample_type")),
     FIELD_VERBOSE},
    {"sample_regs_user", HEX64, FIELD_VERBOSE},
    {"sample_stack_user", IF_ANY(SAMPLE_USER_STACK, HEX, VOID, FIELD("sample_type")),
     FIELD_VERBOSE},
    {"clockid", IF_ANY(SWITCH_CLOCK, CLOCK_ID, VOID, FIELD("switches")), FIELD_VERBOSE},
    {"sample_regs_intr", HEX64, FIELD_VERBOSE}, {"aux_watermark", UINT, FIELD_VERBOSE},
    {"sample_max_stack", U16, FIELD_VERBOSE}, {"aux_sample_size", UINT, FIELD_VERBOSE},
    {NULL, SHOWN_BY(4, show_aux_action), FIELD_VERBOSE}, {"sig_data", HEX64, FIELD_VERBOSE},
    {"config3", HEX64, FIELD_VERBOSE}, {"config4", HEX64, FIELD_VERBOSE})};

/* clang-format on */

/* The struct gives its own size, or 0 for that of its first version. */
static struct value *show_attributes(struct decoder *decoder, UNUSED const struct type *type,
                                     uint64_t address)
{
    uint64_t size;
    if (!address || !fetch_number(decoder, address + sizeof(uint32_t), sizeof(uint32_t), &size) ||
        (size && size < FIRST_SIZE))
        return show_address(decoder, address);
    if (!size || !decoder->options->unabbreviated)
        size = FIRST_SIZE;
    size_t known = min_u64(size, type_size(&event_attributes, decoder->abi));
    void *bytes = arena_alloc(decoder->arena, known);
    if (!fetch(decoder, address, bytes, known))
        return show_address(decoder, address);
    struct value *attributes = show_copied(decoder, &event_attributes, bytes, known);
    if (size > known)
        value_add(attributes, NULL, show_empty(decoder, VALUE_MORE));
    return attributes;
}

const struct type perf_attributes_type = {.kind = TYPE_POINTER, .show = show_attributes};

const struct syscall_row perf_syscalls[] = {
    SYSCALL("perf_event_open", CLASS_DESC, FD, {"attr", &perf_attributes_type}, {"pid", PID},
            {"cpu", INT}, {"group_fd", FD}, {"flags", FLAGS_OF(WORD, open_event_flags)}),
    {0},
};
