/* capget and capset. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/security.h"
#include "decode/uapi/security.h"

/* clang-format off */

/* A set has two words. */
#define LOW_CAPABILITIES(X) \
    X(CAP_CHOWN) X(CAP_DAC_OVERRIDE) X(CAP_DAC_READ_SEARCH) X(CAP_FOWNER) X(CAP_FSETID) \
    X(CAP_KILL) X(CAP_SETGID) X(CAP_SETUID) X(CAP_SETPCAP) X(CAP_LINUX_IMMUTABLE) \
    X(CAP_NET_BIND_SERVICE) X(CAP_NET_BROADCAST) X(CAP_NET_ADMIN) X(CAP_NET_RAW) X(CAP_IPC_LOCK) \
    X(CAP_IPC_OWNER) X(CAP_SYS_MODULE) X(CAP_SYS_RAWIO) X(CAP_SYS_CHROOT) X(CAP_SYS_PTRACE) \
    X(CAP_SYS_PACCT) X(CAP_SYS_ADMIN) X(CAP_SYS_BOOT) X(CAP_SYS_NICE) X(CAP_SYS_RESOURCE) \
    X(CAP_SYS_TIME) X(CAP_SYS_TTY_CONFIG) X(CAP_MKNOD) X(CAP_LEASE) X(CAP_AUDIT_WRITE) \
    X(CAP_AUDIT_CONTROL) X(CAP_SETFCAP)
#define HIGH_CAPABILITIES(X) \
    X(CAP_MAC_OVERRIDE) X(CAP_MAC_ADMIN) X(CAP_SYSLOG) X(CAP_WAKE_ALARM) X(CAP_BLOCK_SUSPEND) \
    X(CAP_AUDIT_READ) X(CAP_PERFMON) X(CAP_BPF) X(CAP_CHECKPOINT_RESTORE)

#define BY_BIT(name) {"1<<" #name, 1U << UAPI_##name % 32},

CONSTANTS(capability_names, "CAP_???", ALL(CAP_, "linux/capability.h", "!CAP_LAST_CAP"));
static CONSTANTS(low_bits, "CAP_???", LOW_CAPABILITIES(BY_BIT));
static CONSTANTS(high_bits, "CAP_???", HIGH_CAPABILITIES(BY_BIT));

static CONSTANTS(versions, "_LINUX_CAPABILITY_VERSION_???",
    NAMED(_LINUX_CAPABILITY_VERSION_1), NAMED(_LINUX_CAPABILITY_VERSION_2),
    NAMED(_LINUX_CAPABILITY_VERSION_3));

static const struct type header = {STRUCT_OF({"version", ENUM(versions)}, {"pid", PID})};

/* clang-format on */

static const char *const set_names[] = {"effective", "permitted", "inheritable"};

static struct value *show_set(struct decoder *decoder, uint32_t low, uint32_t high)
{
    return show_joined(decoder, low || !high ? show_flags(decoder, &low_bits, low) : NULL, "|",
                       high ? show_flags(decoder, &high_bits, high) : NULL);
}

/* The header's version says whether there are high words. */
static struct value *show_sets(struct decoder *decoder, UNUSED const struct type *type,
                               uint64_t address)
{
    uint32_t head[2];
    uint32_t words[2][COUNT_OF(set_names)] = {0};
    if (!fetch(decoder, argument(decoder, 0), head, sizeof head))
        return show_address(decoder, address);
    bool is_wide =
        head[0] == K(_LINUX_CAPABILITY_VERSION_2) || head[0] == K(_LINUX_CAPABILITY_VERSION_3);
    if (!fetch(decoder, address, words, is_wide ? sizeof words : sizeof words[0]))
        return show_address(decoder, address);
    struct value *sets = show_empty(decoder, VALUE_STRUCT);
    for (size_t i = 0; i < COUNT_OF(set_names); i++)
        value_add(sets, set_names[i], show_set(decoder, words[0][i], words[1][i]));
    return sets;
}

const struct syscall_row capabilities_syscalls[] = {
    SYSCALL("capget", CLASS_CREDS, ULONG, {"hdrp", IN(&header)}, {"datap", HOOK(OUT, show_sets)}),
    SYSCALL("capset", CLASS_CREDS, ULONG, {"hdrp", IN(&header)}, {"datap", HOOK(IN, show_sets)}),
    {0},
};
