/* prctl: a process's attributes. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/security.h"

enum {
    NAME_LENGTH = 15
};

/* The kernel reads no further, so whether the name ends there is not known. */
static struct value *show_new_name(struct decoder *decoder, const struct type *type,
                                   uint64_t address)
{
    struct value *name = show_pointer(decoder, type, address);
    bool is_full = name->kind == VALUE_STRING && name->number == NAME_LENGTH;
    return marked(name, is_full ? MARK_TRUNCATED : 0);
}

static struct value *show_named_result(struct decoder *decoder, const struct type *type,
                                       uint64_t result)
{
    const char *name = constant_name(type->constants, result);
    if (name)
        add_note(decoder, NULL, show_text(decoder, name));
    return show_unsigned(decoder, result);
}

static struct value *show_tracer(struct decoder *decoder, UNUSED const struct type *type,
                                 uint64_t pid)
{
    if ((int)pid == -1)
        return marked(show_symbol(decoder, pid, "PR_SET_PTRACER_ANY"), MARK_RAW_SIGNED);
    return show_pid(decoder, (int)pid);
}

/* clang-format off */

#define WORD_ENUM(names)    ENUM_OF(WORD, names)
#define WORD_FLAGS(names)   FLAGS_OF(WORD, names)
#define NAMED_RESULT(names) SHOWN_BY(WORD, show_named_result, .constants = &(names))

/* The arguments that an option does not use. Most options fail unless they are 0. */
#define FROM_5TH {"arg5", HEX_LONG}
#define FROM_4TH {"arg4", HEX_LONG}, FROM_5TH
#define FROM_3RD {"arg3", HEX_LONG}, FROM_4TH
#define FROM_2ND {"arg2", HEX_LONG}, FROM_3RD

static CONSTANTS(dump_modes, "SUID_DUMP_???",
    {"SUID_DUMP_DISABLE", 0}, {"SUID_DUMP_USER", 1}, {"SUID_DUMP_ROOT", 2});

static CONSTANTS(unaligned_flags, "PR_UNALIGN_???", {"PR_UNALIGN_NOPRINT", 0x1},
    {"PR_UNALIGN_SIGBUS", 0x2});
static CONSTANTS(counter_modes, "PR_TSC_???", {"PR_TSC_ENABLE", 1}, {"PR_TSC_SIGSEGV", 2});
static CONSTANTS(float_modes, "PR_FP_MODE_???", {"PR_FP_MODE_FR", 0x1}, {"PR_FP_MODE_FRE", 0x2});

static CONSTANTS(secure_bits, "SECBIT_???",
    {"SECBIT_NOROOT", 0x1}, {"SECBIT_NOROOT_LOCKED", 0x2}, {"SECBIT_NO_SETUID_FIXUP", 0x4},
    {"SECBIT_NO_SETUID_FIXUP_LOCKED", 0x8}, {"SECBIT_KEEP_CAPS", 0x10},
    {"SECBIT_KEEP_CAPS_LOCKED", 0x20}, {"SECBIT_NO_CAP_AMBIENT_RAISE", 0x40},
    {"SECBIT_NO_CAP_AMBIENT_RAISE_LOCKED", 0x80},
    {"SECBIT_EXEC_RESTRICT_FILE", 0x100}, {"SECBIT_EXEC_RESTRICT_FILE_LOCKED", 0x200},
    {"SECBIT_EXEC_DENY_INTERACTIVE", 0x400}, {"SECBIT_EXEC_DENY_INTERACTIVE_LOCKED", 0x800});

static CONSTANTS(kill_policies, "PR_MCE_KILL_???",
    {"PR_MCE_KILL_LATE", 0}, {"PR_MCE_KILL_EARLY", 1}, {"PR_MCE_KILL_DEFAULT", 2});
static CONSTANTS(kill_operations, "PR_MCE_KILL_???",
    {"PR_MCE_KILL_CLEAR", 0},
    {"PR_MCE_KILL_SET", 1, .type = REST({"policy", WORD_ENUM(kill_policies)}, FROM_4TH)});

static CONSTANTS(memory_fields, "PR_SET_MM_???",
    {"PR_SET_MM_START_CODE", 1}, {"PR_SET_MM_END_CODE", 2}, {"PR_SET_MM_START_DATA", 3},
    {"PR_SET_MM_END_DATA", 4}, {"PR_SET_MM_START_STACK", 5}, {"PR_SET_MM_START_BRK", 6},
    {"PR_SET_MM_BRK", 7}, {"PR_SET_MM_ARG_START", 8}, {"PR_SET_MM_ARG_END", 9},
    {"PR_SET_MM_ENV_START", 10}, {"PR_SET_MM_ENV_END", 11}, {"PR_SET_MM_AUXV", 12},
    {"PR_SET_MM_EXE_FILE", 13}, {"PR_SET_MM_MAP", 14}, {"PR_SET_MM_MAP_SIZE", 15});

static const struct type ambient_capability = {
    CALL_OF(NULL, {"caps", WORD_ENUM(capability_names)}, FROM_4TH)};
static CONSTANTS(ambient_operations, "PR_CAP_AMBIENT_???",
    {"PR_CAP_AMBIENT_IS_SET", 1, .type = &ambient_capability},
    {"PR_CAP_AMBIENT_RAISE", 2, .type = &ambient_capability},
    {"PR_CAP_AMBIENT_LOWER", 3, .type = &ambient_capability},
    {"PR_CAP_AMBIENT_CLEAR_ALL", 4});

static CONSTANTS(seccomp_modes, "SECCOMP_MODE_???",
    {"SECCOMP_MODE_DISABLED", 0},
    {"SECCOMP_MODE_STRICT", 1, .type = REST(NO_ARGS)},
    {"SECCOMP_MODE_FILTER", 2, .type = REST({"filter", IN(&seccomp_filter_program)})});

static CONSTANTS(speculation_states, "PR_SPEC_???",
    {"PR_SPEC_NOT_AFFECTED", 0}, {"PR_SPEC_PRCTL", 0x1}, {"PR_SPEC_ENABLE", 0x2},
    {"PR_SPEC_DISABLE", 0x4}, {"PR_SPEC_FORCE_DISABLE", 0x8}, {"PR_SPEC_DISABLE_NOEXEC", 0x10});
static CONSTANTS(speculation_features, "PR_SPEC_???",
    {"PR_SPEC_STORE_BYPASS", 0, .type = WORD_ENUM(speculation_states)},
    {"PR_SPEC_INDIRECT_BRANCH", 1, .type = WORD_ENUM(speculation_states)},
    {"PR_SPEC_L1D_FLUSH", 2, .type = WORD_ENUM(speculation_states)});

static CONSTANTS(dispatch_modes, "PR_SYS_DISPATCH_???",
    {"PR_SYS_DISPATCH_OFF", 0}, {"PR_SYS_DISPATCH_EXCLUSIVE_ON", 1},
    {"PR_SYS_DISPATCH_INCLUSIVE_ON", 2});

static CONSTANTS(core_scopes, "PIDTYPE_???",
    {"PIDTYPE_PID", 0}, {"PIDTYPE_TGID", 1}, {"PIDTYPE_PGID", 2}, {"PIDTYPE_SID", 3});
static CONSTANTS(core_operations, "PR_SCHED_CORE_???",
    {"PR_SCHED_CORE_GET", 0, .type = REST({"cookie", OUT(HEX64)})},
    {"PR_SCHED_CORE_CREATE", 1}, {"PR_SCHED_CORE_SHARE_TO", 2}, {"PR_SCHED_CORE_SHARE_FROM", 3});

static CONSTANTS(write_execute_flags, "PR_MDWE_???",
    {"PR_MDWE_REFUSE_EXEC_GAIN", 0x1}, {"PR_MDWE_NO_INHERIT", 0x2});

static CONSTANTS(mapping_attributes, "PR_SET_VMA_???",
    {"PR_SET_VMA_ANON_NAME", 0, .type = REST({"addr", ADDR}, {"size", ULONG}, {"name", STRING})});

static CONSTANTS(options, "PR_???",
    {"PR_SET_NAME", 15, .type = REST(
        {"name", POINTER(IN, STRING, .count = FIXED(NAME_LENGTH), .show = show_new_name)})},
    {"PR_GET_NAME", 16, .type = REST(
        {"name", POINTER(OUT, STRING, .count = FIXED(NAME_LENGTH + 1))})},
    {"PR_SET_VMA", 0x53564d41, .type = REST({"attr", WORD_ENUM(mapping_attributes)},
        {NULL, CHOICE(&mapping_attributes, REST(FROM_3RD), ARG(1))})},
    {"PR_SET_PDEATHSIG", 1, .type = REST({"sig", SIGNAL})},
    {"PR_GET_PDEATHSIG", 2, .type = REST({"sig", OUT(SIGNAL)})},
    {"PR_GET_DUMPABLE", 3, .type = CALL(NAMED_RESULT(dump_modes), NO_ARGS)},
    {"PR_SET_DUMPABLE", 4, .type = REST({"dumpable", WORD_ENUM(dump_modes)})},
    {"PR_GET_UNALIGN", 5, .type = REST({"flags", OUT(FLAGS(unaligned_flags))})},
    {"PR_SET_UNALIGN", 6, .type = REST({"flags", FLAGS(unaligned_flags)})},
    {"PR_GET_KEEPCAPS", 7, .type = REST(NO_ARGS)},
    {"PR_SET_KEEPCAPS", 8, .type = REST({"state", ULONG})},
    {"PR_GET_FPEMU", 9, .type = REST({"fpemu", OUT(UINT)})},
    {"PR_SET_FPEMU", 10, .type = REST({"fpemu", ULONG})},
    {"PR_GET_FPEXC", 11, .type = REST({"mode", OUT(UINT)})},
    {"PR_SET_FPEXC", 12, .type = REST({"mode", ULONG})},
    {"PR_GET_TIMING", 13, .type = REST(NO_ARGS)},
    {"PR_SET_TIMING", 14, .type = REST({"mode", ULONG})},
    {"PR_GET_ENDIAN", 19, .type = REST({"endianness", OUT(UINT)})},
    {"PR_SET_ENDIAN", 20, .type = REST({"endianness", ULONG})},
    {"PR_GET_SECCOMP", 21, .type = REST(NO_ARGS)},
    {"PR_SET_SECCOMP", 22, .type = REST({"mode", WORD_ENUM(seccomp_modes)},
        {NULL, CHOICE(&seccomp_modes, REST(FROM_3RD), ARG(1))})},
    {"PR_CAPBSET_READ", 23, .type = REST({"cap", WORD_ENUM(capability_names)})},
    {"PR_CAPBSET_DROP", 24, .type = REST({"cap", WORD_ENUM(capability_names)})},
    {"PR_GET_TSC", 25, .type = REST({"flag", OUT(ENUM(counter_modes))})},
    {"PR_SET_TSC", 26, .type = REST({"flag", ENUM(counter_modes)})},
    {"PR_GET_SECUREBITS", 27, .type = CALL(NOTED(NULL, WORD_FLAGS(secure_bits)), NO_ARGS)},
    {"PR_SET_SECUREBITS", 28, .type = REST({"flags", WORD_FLAGS(secure_bits)})},
    {"PR_SET_TIMERSLACK", 29, .type = REST({"slack", ULONG})},
    {"PR_GET_TIMERSLACK", 30, .type = REST(NO_ARGS)},
    {"PR_TASK_PERF_EVENTS_DISABLE", 31, .type = REST(NO_ARGS)},
    {"PR_TASK_PERF_EVENTS_ENABLE", 32, .type = REST(NO_ARGS)},
    {"PR_MCE_KILL", 33, .type = REST({"operation", WORD_ENUM(kill_operations)},
        {NULL, CHOICE(&kill_operations, REST(FROM_3RD), ARG(1))})},
    {"PR_MCE_KILL_GET", 34, .type = CALL(NAMED_RESULT(kill_policies), FROM_2ND)},
    {"PR_SET_MM", 35, .type = REST({"operation", ENUM(memory_fields)}, FROM_3RD)},
    {"PR_SET_CHILD_SUBREAPER", 36, .type = REST({"set", ULONG})},
    {"PR_GET_CHILD_SUBREAPER", 37, .type = REST({"isset", OUT(UINT)})},
    {"PR_SET_NO_NEW_PRIVS", 38, .type = REST({"set", ULONG}, FROM_3RD)},
    {"PR_GET_TID_ADDRESS", 40, .type = REST({"addr", OUT(ADDR64)})},
    {"PR_SET_THP_DISABLE", 41, .type = REST({"flag", ULONG}, FROM_3RD)},
    {"PR_SET_FP_MODE", 45, .type = REST({"mode", FLAGS(float_modes)})},
    {"PR_GET_FP_MODE", 46, .type = CALL(NOTED(NULL, FLAGS(float_modes)), NO_ARGS)},
    {"PR_CAP_AMBIENT", 47, .type = REST({"operation", WORD_ENUM(ambient_operations)},
        {NULL, CHOICE(&ambient_operations, REST(FROM_3RD), ARG(1))})},
    {"PR_GET_SPECULATION_CTRL", 52, .type = CALL(NOTED(NULL, FLAGS(speculation_states)),
        {"misfeature", WORD_ENUM(speculation_features)})},
    {"PR_SET_SPECULATION_CTRL", 53, .type = REST({"misfeature", WORD_ENUM(speculation_features)},
        {"value", CHOICE(&speculation_features, HEX_LONG, ARG(1))})},
    {"PR_SET_IO_FLUSHER", 57, .type = REST({"state", ULONG}, FROM_3RD)},
    {"PR_SET_SYSCALL_USER_DISPATCH", 59, .type = REST({"operation", WORD_ENUM(dispatch_modes)},
        {"off", HEX_LONG}, {"size", HEX_LONG}, {"switch", ADDR})},
    {"PR_SCHED_CORE", 62, .type = REST({"operation", ENUM(core_operations)}, {"pid", PID},
        {"pid_type", EXPLAINED(4, VALUE_SYMBOL, core_scopes)},
        {NULL, CHOICE(&core_operations, REST(FROM_5TH), ARG(1))})},
    {"PR_SET_MDWE", 65, .type = REST({"mask", FLAGS(write_execute_flags)}, FROM_3RD)},
    {"PR_GET_MDWE", 66, .type = CALL(NOTED(NULL, FLAGS(write_execute_flags)), FROM_2ND)},
    {"PR_SET_PTRACER", 0x59616d61,
     .type = REST({"pid", SHOWN_BY(4, show_tracer, .flags = TYPE_SIGNED)})},

    {"PR_GET_NO_NEW_PRIVS", 39}, {"PR_GET_THP_DISABLE", 42}, {"PR_MPX_ENABLE_MANAGEMENT", 43},
    {"PR_MPX_DISABLE_MANAGEMENT", 44}, {"PR_GET_IO_FLUSHER", 58}, {"PR_SET_MEMORY_MERGE", 67},
    {"PR_GET_MEMORY_MERGE", 68},
    {"PR_GET_SHADOW_STACK_STATUS", 74}, {"PR_SET_SHADOW_STACK_STATUS", 75},
    {"PR_LOCK_SHADOW_STACK_STATUS", 76}, {"PR_TIMER_CREATE_RESTORE_IDS", 77}, {"PR_FUTEX_HASH", 78},
    {"PR_RSEQ_SLICE_EXTENSION", 79}, {"PR_GET_CFI", 80}, {"PR_SET_CFI", 81},
    {"PR_GET_AUXV", 0x41555856},

    /* Those of other processors. */
    {"PR_SVE_SET_VL", 50}, {"PR_SVE_GET_VL", 51}, {"PR_PAC_RESET_KEYS", 54},
    {"PR_SET_TAGGED_ADDR_CTRL", 55}, {"PR_GET_TAGGED_ADDR_CTRL", 56},
    {"PR_PAC_SET_ENABLED_KEYS", 60}, {"PR_PAC_GET_ENABLED_KEYS", 61}, {"PR_SME_SET_VL", 63},
    {"PR_SME_GET_VL", 64}, {"PR_RISCV_V_SET_CONTROL", 69}, {"PR_RISCV_V_GET_CONTROL", 70},
    {"PR_RISCV_SET_ICACHE_FLUSH_CTX", 71}, {"PR_PPC_GET_DEXCR", 72}, {"PR_PPC_SET_DEXCR", 73});

const struct syscall_row prctl_syscalls[] = {
    SYSCALL("prctl", CLASS_CREDS, ULONG,
        {"op", ENUM(options)}, {NULL, CHOICE(&options, REST(FROM_2ND), ARG(0))}),
    {0},
};

/* clang-format on */
