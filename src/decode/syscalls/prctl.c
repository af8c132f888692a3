/* prctl: a process's attributes. */
#include "decode/syscalls/prctl.h"
#include "decode/syscalls/families.h"
#include "decode/syscalls/security.h"
#include "decode/uapi/prctl.h"

enum {
    NAME_LENGTH = 15
};

/* What a result means is left out under -X raw, and has no numbers under -X verbose. */
static void add_meaning(struct decoder *decoder, const struct value *meaning)
{
    struct value *named = arena_copy(decoder->arena, meaning, sizeof *meaning);
    struct value *verbose = arena_copy(decoder->arena, meaning, sizeof *meaning);
    add_note(decoder, NULL,
             show_by_style(decoder, named, show_empty(decoder, VALUE_MORE),
                           marked(verbose, MARK_UNSTYLED)));
}

struct value *show_described_result(struct decoder *decoder, const struct type *type,
                                    uint64_t result)
{
    struct value *meaning = show_as(decoder, type->target, result);
    if (meaning->kind == VALUE_JOIN ||
        (meaning->kind == VALUE_FLAGS &&
         flag_walk_next(&(struct flag_walk){meaning->constants, meaning->number})))
        add_meaning(decoder, meaning);
    return show_hex(decoder, result);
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
#define LENGTH(names)       SHOWN_BY(WORD, show_vector_length, .constants = &(names))

/* The arguments that an option does not use. Most options fail unless they are 0. */
#define FROM_5TH {"arg5", HEX_LONG}
#define FROM_4TH {"arg4", HEX_LONG}, FROM_5TH
#define FROM_3RD {"arg3", HEX_LONG}, FROM_4TH
#define FROM_2ND {"arg2", HEX_LONG}, FROM_3RD

static CONSTANTS(dump_modes, "SUID_DUMP_???",
    {"SUID_DUMP_DISABLE", 0}, {"SUID_DUMP_USER", 1}, {"SUID_DUMP_ROOT", 2});

static CONSTANTS(unaligned_flags, "PR_UNALIGN_???", NAMES(PR_UNALIGN_NOPRINT, PR_UNALIGN_SIGBUS));
static CONSTANTS(counter_modes, "PR_TSC_???", NAMES(PR_TSC_ENABLE, PR_TSC_SIGSEGV));
static CONSTANTS(float_modes, "PR_FP_MODE_???", NAMES(PR_FP_MODE_FR, PR_FP_MODE_FRE));

static CONSTANTS(secure_bits, "SECBIT_???",
    NAMES(SECBIT_NOROOT, SECBIT_NOROOT_LOCKED, SECBIT_NO_SETUID_FIXUP,
          SECBIT_NO_SETUID_FIXUP_LOCKED, SECBIT_KEEP_CAPS, SECBIT_KEEP_CAPS_LOCKED,
          SECBIT_NO_CAP_AMBIENT_RAISE, SECBIT_NO_CAP_AMBIENT_RAISE_LOCKED,
          SECBIT_EXEC_RESTRICT_FILE, SECBIT_EXEC_RESTRICT_FILE_LOCKED,
          SECBIT_EXEC_DENY_INTERACTIVE, SECBIT_EXEC_DENY_INTERACTIVE_LOCKED));

static CONSTANTS(kill_policies, "PR_MCE_KILL_???",
    NAMES(PR_MCE_KILL_LATE, PR_MCE_KILL_EARLY, PR_MCE_KILL_DEFAULT));
static CONSTANTS(kill_operations, "PR_MCE_KILL_???",
    NAMED(PR_MCE_KILL_CLEAR),
    NAMED(PR_MCE_KILL_SET, .type = REST({"policy", WORD_ENUM(kill_policies)}, FROM_4TH)));

static CONSTANTS(memory_fields, "PR_SET_MM_???",
    NAMES(PR_SET_MM_START_CODE, PR_SET_MM_END_CODE, PR_SET_MM_START_DATA, PR_SET_MM_END_DATA,
          PR_SET_MM_START_STACK, PR_SET_MM_START_BRK, PR_SET_MM_BRK, PR_SET_MM_ARG_START,
          PR_SET_MM_ARG_END, PR_SET_MM_ENV_START, PR_SET_MM_ENV_END, PR_SET_MM_AUXV,
          PR_SET_MM_EXE_FILE, PR_SET_MM_MAP, PR_SET_MM_MAP_SIZE));

static const struct type ambient_capability = {
    CALL_OF(NULL, {"caps", WORD_ENUM(capability_names)}, FROM_4TH)};
static CONSTANTS(ambient_operations, "PR_CAP_AMBIENT_???",
    NAMED(PR_CAP_AMBIENT_IS_SET, .type = &ambient_capability),
    NAMED(PR_CAP_AMBIENT_RAISE, .type = &ambient_capability),
    NAMED(PR_CAP_AMBIENT_LOWER, .type = &ambient_capability),
    NAMED(PR_CAP_AMBIENT_CLEAR_ALL));

static CONSTANTS(seccomp_modes, "SECCOMP_MODE_???",
    NAMED(SECCOMP_MODE_DISABLED),
    NAMED(SECCOMP_MODE_STRICT, .type = REST(NO_ARGS)),
    NAMED(SECCOMP_MODE_FILTER, .type = REST({"filter", IN(&seccomp_filter_program)})));

#define SETTINGS \
    NAMES(PR_SPEC_ENABLE, PR_SPEC_DISABLE, PR_SPEC_FORCE_DISABLE, PR_SPEC_DISABLE_NOEXEC)
static CONSTANTS(speculation_settings, "PR_SPEC_???", SETTINGS);
static CONSTANTS(speculation_states, "PR_SPEC_???",
    NAMES(PR_SPEC_NOT_AFFECTED, PR_SPEC_PRCTL), SETTINGS);
static CONSTANTS(speculation_features, "PR_SPEC_???",
    NAMED(PR_SPEC_STORE_BYPASS, .type = WORD_ENUM(speculation_settings)),
    NAMED(PR_SPEC_INDIRECT_BRANCH, .type = WORD_ENUM(speculation_settings)),
    NAMED(PR_SPEC_L1D_FLUSH, .type = WORD_ENUM(speculation_settings)));
#define STATES DESCRIBED(WORD_FLAGS(speculation_states))
static CONSTANTS(speculation_results, NULL,
    CASE(PR_SPEC_STORE_BYPASS, STATES), CASE(PR_SPEC_INDIRECT_BRANCH, STATES),
    CASE(PR_SPEC_L1D_FLUSH, STATES));

static CONSTANTS(dispatch_modes, "PR_SYS_DISPATCH_???",
    NAMES(PR_SYS_DISPATCH_OFF, PR_SYS_DISPATCH_EXCLUSIVE_ON, PR_SYS_DISPATCH_INCLUSIVE_ON));

static CONSTANTS(core_scopes, "PIDTYPE_???",
    NAMED(PIDTYPE_PID, .type = PID), NAMED(PIDTYPE_TGID, .type = PID),
    NAMED(PIDTYPE_PGID, .type = PGID), NAMED(PIDTYPE_SID, .type = SID));
static CONSTANTS(core_operations, "PR_SCHED_CORE_???",
    NAMED(PR_SCHED_CORE_GET, .type = REST({"cookie", OUT(HEX64)})),
    NAMES(PR_SCHED_CORE_CREATE, PR_SCHED_CORE_SHARE_TO, PR_SCHED_CORE_SHARE_FROM));

static CONSTANTS(write_execute_flags, "PR_MDWE_???",
    NAMES(PR_MDWE_REFUSE_EXEC_GAIN, PR_MDWE_NO_INHERIT));

static CONSTANTS(mapping_attributes, "PR_SET_VMA_???",
    NAMED(PR_SET_VMA_ANON_NAME, .type = REST({"addr", ADDR}, {"size", ULONG}, {"name", STRING})));

#define ADDRESS_KEYS NAMES(PR_PAC_APIAKEY, PR_PAC_APIBKEY, PR_PAC_APDAKEY, PR_PAC_APDBKEY)
static CONSTANTS(address_keys, "PR_PAC_???", ADDRESS_KEYS);
static CONSTANTS(pointer_keys, "PR_PAC_???", ADDRESS_KEYS, NAMED(PR_PAC_APGAKEY));
static CONSTANTS(flush_contexts, "PR_RISCV_CTX_???", ALL(PR_RISCV_CTX_));
static CONSTANTS(flush_scopes, "PR_RISCV_SCOPE_???", ALL(PR_RISCV_SCOPE_));
static CONSTANTS(aspects, "PR_PPC_DEXCR_???", ALL(PR_PPC_DEXCR_, "!*_CTRL_*"));
static CONSTANTS(aspect_controls, "PR_PPC_DEXCR_CTRL_???", ALL(PR_PPC_DEXCR_CTRL_, "!*_MASK"));

static CONSTANTS(options, "PR_???",
    NAMED(PR_SET_NAME, .type = REST({"name", BOUNDED_NAME(IN, NAME_LENGTH)})),
    NAMED(PR_GET_NAME, .type = REST({"name", BOUNDED_NAME(OUT, NAME_LENGTH + 1)})),
    NAMED(PR_SET_VMA, .type = REST({"attr", WORD_ENUM(mapping_attributes)},
        {NULL, WORD_CHOICE(&mapping_attributes, REST(FROM_3RD), 1)})),
    NAMED(PR_SET_PDEATHSIG, .type = REST({"sig", WIDE_SIGNAL})),
    NAMED(PR_GET_PDEATHSIG, .type = REST({"sig", OUT(SIGNAL)})),
    NAMED(PR_GET_DUMPABLE, .type = CALL(NAMED_RESULT(dump_modes), NO_ARGS)),
    NAMED(PR_SET_DUMPABLE, .type = REST({"dumpable", WORD_ENUM(dump_modes)})),
    NAMED(PR_GET_UNALIGN, .type = REST({"flags", OUT(FLAGS(unaligned_flags))})),
    NAMED(PR_SET_UNALIGN, .type = REST({"flags", FLAGS(unaligned_flags)})),
    NAMED(PR_GET_KEEPCAPS, .type = REST(NO_ARGS)),
    NAMED(PR_SET_KEEPCAPS, .type = REST({"state", ULONG})),
    NAMED(PR_GET_FPEMU, .type = REST({"fpemu", OUT(UINT)})),
    NAMED(PR_SET_FPEMU, .type = REST({"fpemu", ULONG})),
    NAMED(PR_GET_FPEXC, .type = REST({"mode", OUT(UINT)})),
    NAMED(PR_SET_FPEXC, .type = REST({"mode", ULONG})),
    NAMED(PR_GET_TIMING, .type = REST(NO_ARGS)),
    NAMED(PR_SET_TIMING, .type = REST({"mode", ULONG})),
    NAMED(PR_GET_ENDIAN, .type = REST({"endianness", OUT(UINT)})),
    NAMED(PR_SET_ENDIAN, .type = REST({"endianness", ULONG})),
    NAMED(PR_GET_SECCOMP, .type = REST(NO_ARGS)),
    NAMED(PR_SET_SECCOMP, .type = REST({"mode", WORD_ENUM(seccomp_modes)},
        {NULL, WORD_CHOICE(&seccomp_modes, REST(FROM_3RD), 1)})),
    NAMED(PR_CAPBSET_READ, .type = REST({"cap", WORD_ENUM(capability_names)})),
    NAMED(PR_CAPBSET_DROP, .type = REST({"cap", WORD_ENUM(capability_names)})),
    NAMED(PR_GET_TSC, .type = REST({"flag", OUT(ENUM(counter_modes))})),
    NAMED(PR_SET_TSC, .type = REST({"flag", ENUM(counter_modes)})),
    NAMED(PR_GET_SECUREBITS, .type = CALL(DESCRIBED(WORD_FLAGS(secure_bits)), NO_ARGS)),
    NAMED(PR_SET_SECUREBITS, .type = REST({"flags", WORD_FLAGS(secure_bits)})),
    NAMED(PR_SET_TIMERSLACK, .type = REST({"slack", LONG})),
    NAMED(PR_GET_TIMERSLACK, .type = REST(NO_ARGS)),
    NAMED(PR_TASK_PERF_EVENTS_DISABLE, .type = REST(NO_ARGS)),
    NAMED(PR_TASK_PERF_EVENTS_ENABLE, .type = REST(NO_ARGS)),
    NAMED(PR_MCE_KILL, .type = REST({"operation", WORD_ENUM(kill_operations)},
        {NULL, WORD_CHOICE(&kill_operations, REST(FROM_3RD), 1)})),
    NAMED(PR_MCE_KILL_GET, .type = CALL(NAMED_RESULT(kill_policies), FROM_2ND)),
    NAMED(PR_SET_MM, .type = REST({"operation", ENUM(memory_fields)}, FROM_3RD)),
    NAMED(PR_SET_CHILD_SUBREAPER, .type = REST({"set", ULONG})),
    NAMED(PR_GET_CHILD_SUBREAPER, .type = REST({"isset", OUT(UINT)})),
    NAMED(PR_SET_NO_NEW_PRIVS, .type = REST({"set", ULONG}, FROM_3RD)),
    NAMED(PR_GET_TID_ADDRESS, .type = REST({"addr", OUT(ADDR64)})),
    NAMED(PR_SET_THP_DISABLE, .type = REST({"flag", ULONG}, FROM_3RD)),
    NAMED(PR_SET_FP_MODE, .type = REST({"mode", FLAGS(float_modes)})),
    NAMED(PR_GET_FP_MODE, .type = CALL(DESCRIBED(FLAGS(float_modes)), NO_ARGS)),
    NAMED(PR_CAP_AMBIENT, .type = REST({"operation", WORD_ENUM(ambient_operations)},
        {NULL, WORD_CHOICE(&ambient_operations, REST(FROM_3RD), 1)})),
    NAMED(PR_GET_SPECULATION_CTRL, .type = CALL(
        WORD_CHOICE(&speculation_results, ULONG, 1),
        {"misfeature", WORD_ENUM(speculation_features)})),
    NAMED(PR_SET_SPECULATION_CTRL, .type = REST({"misfeature", WORD_ENUM(speculation_features)},
        {"value", WORD_CHOICE(&speculation_features, HEX_LONG, 1)})),
    NAMED(PR_SET_IO_FLUSHER, .type = REST({"state", ULONG}, FROM_3RD)),
    NAMED(PR_SET_SYSCALL_USER_DISPATCH, .type = REST({"operation", WORD_ENUM(dispatch_modes)},
        {"off", HEX_LONG}, {"size", HEX_LONG}, {"switch", ADDR})),
    NAMED(PR_SCHED_CORE, .type = REST({"operation", ENUM(core_operations)},
        {"pid", CHOICE(&core_scopes, INT, ARG(3))},
        {"pid_type", EXPLAINED(4, VALUE_SYMBOL, core_scopes)},
        {NULL, CHOICE(&core_operations, REST(FROM_5TH), ARG(1))})),
    NAMED(PR_SET_MDWE, .type = REST({"mask", FLAGS(write_execute_flags)}, FROM_3RD)),
    NAMED(PR_GET_MDWE, .type = CALL(DESCRIBED(FLAGS(write_execute_flags)), FROM_2ND)),
    NAMED(PR_SET_PTRACER,
     .type = REST({"pid", SHOWN_BY(4, show_tracer, .flags = TYPE_SIGNED)})),

    NAMES(PR_GET_NO_NEW_PRIVS, PR_GET_THP_DISABLE, PR_MPX_ENABLE_MANAGEMENT,
          PR_MPX_DISABLE_MANAGEMENT, PR_GET_IO_FLUSHER, PR_SET_MEMORY_MERGE, PR_GET_MEMORY_MERGE,
          PR_GET_SHADOW_STACK_STATUS, PR_SET_SHADOW_STACK_STATUS, PR_LOCK_SHADOW_STACK_STATUS,
          PR_TIMER_CREATE_RESTORE_IDS, PR_FUTEX_HASH, PR_RSEQ_SLICE_EXTENSION, PR_GET_CFI,
          PR_SET_CFI, PR_GET_AUXV),

    /* Those of other processors. */
    NAMED(PR_SVE_SET_VL, .type = CALL(DESCRIBED(LENGTH(sve_flags)), {"value", LENGTH(sve_flags)})),
    NAMED(PR_SVE_GET_VL, .type = CALL(DESCRIBED(LENGTH(sve_flags)), NO_ARGS)),
    NAMED(PR_SME_SET_VL, .type = CALL(DESCRIBED(LENGTH(sme_flags)), {"arg", LENGTH(sme_flags)})),
    NAMED(PR_SME_GET_VL, .type = CALL(DESCRIBED(LENGTH(sme_flags)), NO_ARGS)),
    NAMED(PR_SET_TAGGED_ADDR_CTRL, .type = REST({"mode", SHOWN_BY(WORD, show_tagging)}, FROM_3RD)),
    NAMED(PR_GET_TAGGED_ADDR_CTRL, .type = CALL(DESCRIBED(SHOWN_BY(WORD, show_tagging)), FROM_2ND)),
    NAMED(PR_PAC_RESET_KEYS, .type = REST({"keys", WORD_FLAGS(pointer_keys)}, FROM_3RD)),
    NAMED(PR_PAC_SET_ENABLED_KEYS, .type = REST({"bitmask_affected", WORD_FLAGS(address_keys)},
        {"bitmask_set", WORD_FLAGS(address_keys)}, FROM_4TH)),
    NAMED(PR_PAC_GET_ENABLED_KEYS, .type = CALL(DESCRIBED(WORD_FLAGS(address_keys)), FROM_2ND)),
    NAMED(PR_RISCV_V_SET_CONTROL, .type = REST({"arg", SHOWN_BY(WORD, show_vector_control)})),
    NAMED(PR_RISCV_V_GET_CONTROL,
          .type = CALL(DESCRIBED(SHOWN_BY(WORD, show_vector_control)), NO_ARGS)),
    NAMED(PR_RISCV_SET_ICACHE_FLUSH_CTX, .type = REST(
        {"ctx", WORD_ENUM(flush_contexts)}, {"scope", WORD_ENUM(flush_scopes)})),
    NAMED(PR_PPC_GET_DEXCR, .type = CALL(DESCRIBED(WORD_FLAGS(aspect_controls)),
        {"which", WORD_ENUM(aspects)}, FROM_3RD)),
    NAMED(PR_PPC_SET_DEXCR, .type = REST(
        {"which", WORD_ENUM(aspects)}, {"ctrl", WORD_FLAGS(aspect_controls)}, FROM_4TH)));

const struct syscall_row prctl_syscalls[] = {
    SYSCALL("prctl", CLASS_CREDS, ULONG,
        {"op", ENUM(options)}, {NULL, CHOICE(&options, REST(FROM_2ND), ARG(0))}),
    {0},
};

/* clang-format on */
