#include "sources/recording/run.h"

#include "sources/recording/stored_facts.h"

#define T struct variable
static STORED_TYPE(variable_type, FIELDS(NAME("name", name, NEVER_ABSENT), NUMBER("digest", digest),
                                         NAME("value", value, 0)));
#undef T

#define T struct recorded_abi
static STORED_TYPE(abi_type, FIELDS(NAME("name", name, NEVER_ABSENT | OWN_WORDS),
                                    NUMBER("word_size", word_size),
                                    LIST("syscalls", syscall_names, syscall_count, STORED_NAME,
                                         .flags = OWN_WORDS),
                                    BYTES("uses", uses, use_count)));
#undef T

#define T enum fd_details
static const struct stored_word fd_details[] = {{"path", FD_DETAIL_PATH},
                                                {"device", FD_DETAIL_DEVICE},
                                                {"socket", FD_DETAIL_SOCKET},
                                                {"pidfd", FD_DETAIL_PIDFD},
                                                {"signalfd", FD_DETAIL_SIGNALFD},
                                                {"eventfd", FD_DETAIL_EVENTFD},
                                                {0}};
#undef T

/*
 * The ABIs say which syscalls are `unabbreviated`, `terse` or `raw`. A replay has no use for
 * `reads_operands` or `like_strace`.
 */
#define T struct decode_options
static const struct stored_word contexts[] = {
    {"none", CONTEXT_NONE}, {"type", CONTEXT_TYPE}, {"full", CONTEXT_FULL}, {0}};
static const struct stored_word guest_details[] = {
    {"nothing", GUEST_NOTHING}, {"reason", GUEST_REASON}, {"state", GUEST_STATE}, {0}};

static STORED_TYPE(decoding_type,
                   FIELDS(NUMBER("string_limit", string_limit), NUMBER("array_limit", array_limit),
                          BITS("fd_details", fd_details, fd_details),
                          NUMBER("pid_comms", pid_comms), NUMBER("pid_namespaces", pid_namespaces),
                          NUMBER("new_namespaces", new_namespaces),
                          ENUM("contexts", contexts, contexts),
                          ENUM("guest_exits", guest_exits, guest_details),
                          NUMBER("resolves_descriptors", resolves_descriptors),
                          NUMBER("dumps_buffers", dumps_buffers)));
#undef T

/*
 * The run has the `syscalls`, and the `purpose` of any `probes`. A replay narrows by
 * `selected_operands` itself, and can do without `ignores_other_calls` and `in_order`.
 */
#define T struct call_needs
static STORED_TYPE(call_needs_type,
                   FIELDS(NUMBER("probes", selected_probes), NUMBER("arguments", arguments),
                          NUMBER("results", results), NUMBER("stacks", stacks),
                          NUMBER("callers", callers), NUMBER("each_call", each_call),
                          NUMBER("paths", paths_will_do), NUMBER("durations", durations),
                          NUMBER("system_time", system_time)));
#undef T

#define T struct sample_needs
static STORED_TYPE(sample_needs_type,
                   FIELDS(NUMBER("period", period), NUMBER("on_cpu", on_cpu),
                          NUMBER("off_cpu", off_cpu), NUMBER("kernel_frames", kernel_frames),
                          NUMBER("pauses", pauses), NUMBER("tasks", tasks),
                          NUMBER("causes", causes), NUMBER("only_counts_cpu", only_counts_cpu)));
#undef T

#define T enum fact /* FACT_DEBUG_DATA is no event */
static const struct stored_word facts[] = {{"transfers", FACT_TRANSFERS},
                                           {"devices", FACT_DEVICES},
                                           {"device_use", FACT_DEVICE_USE},
                                           {"usage", FACT_USAGE},
                                           {"regions", FACT_REGIONS},
                                           {"last_regions", FACT_LAST_REGIONS},
                                           {"kernel_counts", FACT_KERNEL_COUNTS},
                                           {"kernel_hits", FACT_KERNEL_HITS},
                                           {"processes", FACT_PROCESSES},
                                           {"mappings", FACT_MAPPINGS},
                                           {"portraits", FACT_PORTRAITS},
                                           {0}};
#undef T

#define T struct needs /* the `happening_filter` has done its work */
static STORED_TYPE(needs_type, FIELDS(STRUCT("calls", calls, call_needs_type),
                                      STRUCT("samples", samples, sample_needs_type),
                                      BITS("facts", facts, facts),
                                      BITS("happenings", happenings, snoop_kinds)));
#undef T

static const struct stored_word probe_kinds[] = {{"libcall", 1 << CALL_LIBCALL},
                                                 {"function", 1 << CALL_FUNCTION},
                                                 {"usdt", 1 << CALL_USDT},
                                                 {"span", 1 << CALL_SPAN},
                                                 {"kfunc", 1 << CALL_KFUNC},
                                                 {"event", 1 << CALL_EVENT},
                                                 {0}};

static const void *check_run(struct unpacker *unpacker UNUSED, void *stored)
{
    struct recorded_run *run = stored;
    uint64_t page_size = run->machine.page_size;
    run->abis.count = min_u64(run->abis.count, ABI_MAX);
    vec_for_each (abi, &run->abis) {
        abi->syscall_count = min_u64(abi->syscall_count, SYSCALL_NUMBER_LIMIT);
        if (abi->word_size != sizeof(uint32_t) && abi->word_size != sizeof(uint64_t))
            return NULL;
        if (strpbrk(abi->name, "\"\\"))
            return NULL;
    }
    bool has_target = run->command.count || run->pids.count || run->is_machine;
    return run->abis.count && has_target && page_size && !(page_size & (page_size - 1)) ? run
                                                                                        : NULL;
}

#define T struct recorded_run /* with struct machine; the `version` heads the file */
STORED_TYPE(run_type,
            FIELDS(NAME("release", release, NEVER_ABSENT | OWN_WORDS),
                   NAME("host", host, NEVER_ABSENT), NUMBER("epoch_offset", machine.epoch_offset),
                   NUMBER("page_size", machine.page_size), NUMBER("utc_offset", utc_offset),
                   VECTOR("abis", abis, STORED_STRUCT, .type = &abi_type),
                   NUMBER("start_time", start_time), NUMBER("trace_start", trace_start),
                   VECTOR("command", command, STORED_NAME, .flags = NEVER_ABSENT),
                   NUMBER("command_pid", command_pid), VECTOR("pids", pids, STORED_SIGNED),
                   NAME("attached_command", attached_command, 0), NAME("directory", directory, 0),
                   VECTOR("environment", environment, STORED_STRUCT, .type = &variable_type),
                   NUMBER("system", is_machine), NUMBER("follows_forks", follows_forks),
                   NUMBER("ends_with_command", ends_with_command),
                   NUMBER("has_selector", has_selector),
                   NUMBER("filters_operands", filters_operands),
                   NUMBER("has_kernel_selector", has_kernel_selector),
                   BITS("probe_kinds", probe_kinds, probe_kinds), NUMBER("duration", duration),
                   NUMBER("interval", interval), STRUCT("decoding", decode, decoding_type),
                   STRUCT("needs", needs, needs_type),
                   VECTOR("purposes", purposes, STORED_NAME, .flags = NEVER_ABSENT)),
            .restore = check_run);
#undef T

struct syscall_set recorded_syscalls(const struct recorded_run *run, enum syscall_use use)
{
    struct syscall_set set = {0};
    memset(set.variant, true, sizeof set.variant); /* the file does not say, so none is refused */
    for (size_t i = 0; i < run->abis.count; i++) {
        const struct recorded_abi *abi = &run->abis.items[i];
        if (!abi->use_count)
            continue;
        for (size_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
            set.named[i][number] = abi->uses[min_u64(number, abi->use_count - 1)] & use;
        set.beyond[i] = abi->uses[abi->use_count - 1] & use;
    }
    return set;
}

bool recorded_purpose(const struct recorded_run *run, const char *purpose)
{
    vec_for_each (known, &run->purposes)
        if (strcmp(*known, purpose) == 0)
            return true;
    return false;
}

const struct abi *recorded_abi_at(const struct recorded_run *run, unsigned index)
{
    static VEC(struct abi *) stand_ins; /* callees point to them until exit */
    const struct recorded_abi *recorded = &run->abis.items[index];
    if (index < abi_count && strcmp(abis[index]->name, recorded->name) == 0)
        return abis[index];
    struct abi *abi = NEW(struct abi);
    *abi = (struct abi){
        .name = recorded->name,
        .index = index,
        .word_size = recorded->word_size,
        .syscall_names =
            xmemdup(recorded->syscall_names, recorded->syscall_count * sizeof(const char *)),
        .syscall_count = recorded->syscall_count,
        .layouts = abis[0]->layouts,
    };
    vec_push(&stand_ins, abi);
    return abi;
}
