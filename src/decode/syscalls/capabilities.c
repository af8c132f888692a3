/* capget and capset. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/security.h"

/* clang-format off */

/* A set has two words. Each capability is listed once, for its name and for its bit. */
#define LOW_CAPABILITIES(X) \
    X(CHOWN, 0) X(DAC_OVERRIDE, 1) X(DAC_READ_SEARCH, 2) X(FOWNER, 3) X(FSETID, 4) X(KILL, 5) \
    X(SETGID, 6) X(SETUID, 7) X(SETPCAP, 8) X(LINUX_IMMUTABLE, 9) X(NET_BIND_SERVICE, 10) \
    X(NET_BROADCAST, 11) X(NET_ADMIN, 12) X(NET_RAW, 13) X(IPC_LOCK, 14) X(IPC_OWNER, 15) \
    X(SYS_MODULE, 16) X(SYS_RAWIO, 17) X(SYS_CHROOT, 18) X(SYS_PTRACE, 19) X(SYS_PACCT, 20) \
    X(SYS_ADMIN, 21) X(SYS_BOOT, 22) X(SYS_NICE, 23) X(SYS_RESOURCE, 24) X(SYS_TIME, 25) \
    X(SYS_TTY_CONFIG, 26) X(MKNOD, 27) X(LEASE, 28) X(AUDIT_WRITE, 29) X(AUDIT_CONTROL, 30) \
    X(SETFCAP, 31)
#define HIGH_CAPABILITIES(X) \
    X(MAC_OVERRIDE, 32) X(MAC_ADMIN, 33) X(SYSLOG, 34) X(WAKE_ALARM, 35) X(BLOCK_SUSPEND, 36) \
    X(AUDIT_READ, 37) X(PERFMON, 38) X(BPF, 39) X(CHECKPOINT_RESTORE, 40)

#define BY_NUMBER(name, number) {"CAP_" #name, number},
#define BY_BIT(name, number)    {"1<<CAP_" #name, 1U << (number) % 32},

CONSTANTS(capability_names, "CAP_???", LOW_CAPABILITIES(BY_NUMBER) HIGH_CAPABILITIES(BY_NUMBER));
static CONSTANTS(low_bits, "CAP_???", LOW_CAPABILITIES(BY_BIT));
static CONSTANTS(high_bits, "CAP_???", HIGH_CAPABILITIES(BY_BIT));

enum {
    VERSION_1 = 0x19980330,
    VERSION_2 = 0x20071026,
    VERSION_3 = 0x20080522
};

static CONSTANTS(versions, "_LINUX_CAPABILITY_VERSION_???",
    {"_LINUX_CAPABILITY_VERSION_1", VERSION_1}, {"_LINUX_CAPABILITY_VERSION_2", VERSION_2},
    {"_LINUX_CAPABILITY_VERSION_3", VERSION_3});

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
    bool is_wide = head[0] == VERSION_2 || head[0] == VERSION_3;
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
