/*
 * Administering the machine: kernel code, the log, swap and names, and what is left of old calls.
 */
#include "decode/syscalls/families.h"
#include "decode/uapi/processes.h"

/* clang-format off */

static CONSTANTS(load_flags, "MODULE_INIT_???", ALL(MODULE_INIT_));
static CONSTANTS(unload_flags, "O_???", NAMES(O_NONBLOCK, O_TRUNC));

static CONSTANTS(kernel_machines, "KEXEC_ARCH_???",
    NAMES(KEXEC_ARCH_DEFAULT, KEXEC_ARCH_386, KEXEC_ARCH_68K, KEXEC_ARCH_MIPS,
          KEXEC_ARCH_MIPS_LE, KEXEC_ARCH_PARISC, KEXEC_ARCH_PPC, KEXEC_ARCH_PPC64,
          KEXEC_ARCH_S390, KEXEC_ARCH_ARM, KEXEC_ARCH_SH, KEXEC_ARCH_IA_64, KEXEC_ARCH_X86_64,
          KEXEC_ARCH_AARCH64, KEXEC_ARCH_RISCV, KEXEC_ARCH_LOONGARCH));
static CONSTANTS(kernel_flags, "KEXEC_???",
    NAMES(KEXEC_ON_CRASH, KEXEC_PRESERVE_CONTEXT, KEXEC_UPDATE_ELFCOREHDR,
          KEXEC_CRASH_HOTPLUG_SUPPORT));
static CONSTANTS(kernel_file_flags, "KEXEC_FILE_???", ALL(KEXEC_FILE_));

static const struct type kernel_segment = {STRUCT_OF(
    {"buf", ADDR}, {"bufsz", ULONG}, {"mem", ADDR}, {"memsz", ULONG})};

static CONSTANTS(first_magic, "LINUX_REBOOT_MAGIC1???", NAMED(LINUX_REBOOT_MAGIC1));
static CONSTANTS(second_magic, "LINUX_REBOOT_MAGIC2???",
    NAMES(LINUX_REBOOT_MAGIC2A, LINUX_REBOOT_MAGIC2B, LINUX_REBOOT_MAGIC2C,
          LINUX_REBOOT_MAGIC2));
static CONSTANTS(reboot_commands, "LINUX_REBOOT_CMD_???",
    NAMES(LINUX_REBOOT_CMD_CAD_OFF, LINUX_REBOOT_CMD_RESTART, LINUX_REBOOT_CMD_POWER_OFF,
          LINUX_REBOOT_CMD_KEXEC, LINUX_REBOOT_CMD_CAD_ON, LINUX_REBOOT_CMD_HALT,
          LINUX_REBOOT_CMD_SW_SUSPEND),
    NAMED(LINUX_REBOOT_CMD_RESTART2, .type = STRING));

static CONSTANTS(swap_flags, "SWAP_FLAG_???",
    NAMES(SWAP_FLAG_PREFER, SWAP_FLAG_DISCARD, SWAP_FLAG_DISCARD_ONCE, SWAP_FLAG_DISCARD_PAGES));

/* clang-format on */

static struct value *show_kernel_flags(struct decoder *decoder, UNUSED const struct type *type,
                                       uint64_t word)
{
    uint64_t machine = word & K(KEXEC_ARCH_MASK);
    return show_joined(decoder, show_enum(decoder, &kernel_machines, machine), "|",
                       word == machine ? NULL : show_flags(decoder, &kernel_flags, word - machine));
}

static struct value *show_swap_flags(struct decoder *decoder, UNUSED const struct type *type,
                                     uint64_t word)
{
    uint64_t priority = word & K(SWAP_FLAG_PRIO_MASK);
    return show_joined(decoder,
                       word == priority ? NULL : show_flags(decoder, &swap_flags, word - priority),
                       "|", show_unsigned(decoder, priority));
}

static struct value *show_explained_int(struct decoder *decoder, const struct type *type,
                                        uint64_t number)
{
    const char *name = constant_name(type->constants, number);
    return commented(show_signed(decoder, (int)number), name ? name : type->constants->unknown);
}

/* clang-format off */

#define EXPLAINED_INT(names) SHOWN_BY(4, show_explained_int, .constants = &(names))

static CONSTANTS(log_levels, "LOGLEVEL_???",
    NAMES(LOGLEVEL_EMERG, LOGLEVEL_ALERT, LOGLEVEL_CRIT, LOGLEVEL_ERR, LOGLEVEL_WARNING,
    LOGLEVEL_NOTICE, LOGLEVEL_INFO, LOGLEVEL_DEBUG),
    {"LOGLEVEL_DEBUG+1", 8});

static const struct type log_reading = {CALL_OF(NULL, {"bufp", OUT_BYTES(RESULT)}, {"len", INT})};

static CONSTANTS(log_actions, "SYSLOG_ACTION_???",
    NAMED(SYSLOG_ACTION_CLOSE, .type = REST(NO_ARGS)),
    NAMED(SYSLOG_ACTION_OPEN, .type = REST(NO_ARGS)),
    NAMED(SYSLOG_ACTION_READ, .type = &log_reading),
    NAMED(SYSLOG_ACTION_READ_ALL, .type = &log_reading),
    NAMED(SYSLOG_ACTION_READ_CLEAR, .type = &log_reading),
    NAMED(SYSLOG_ACTION_CLEAR, .type = REST(NO_ARGS)),
    NAMED(SYSLOG_ACTION_CONSOLE_OFF, .type = REST(NO_ARGS)),
    NAMED(SYSLOG_ACTION_CONSOLE_ON, .type = REST(NO_ARGS)),
    NAMED(SYSLOG_ACTION_CONSOLE_LEVEL,
     .type = REST({"bufp", ADDR}, {"len", EXPLAINED_INT(log_levels)})),
    NAMED(SYSLOG_ACTION_SIZE_UNREAD, .type = REST(NO_ARGS)),
    NAMED(SYSLOG_ACTION_SIZE_BUFFER, .type = REST(NO_ARGS)));

#define WORDS_1 {"arg1", HEX_LONG}
#define WORDS_2 WORDS_1, {"arg2", HEX_LONG}
#define WORDS_3 WORDS_2, {"arg3", HEX_LONG}
#define WORDS_5 WORDS_3, {"arg4", HEX_LONG}, {"arg5", HEX_LONG}

const struct syscall_row admin_syscalls[] = {
    SYSCALL("init_module", 0, ULONG,
        {"module_image", ADDR}, {"len", ULONG}, {"param_values", STRING}),
    SYSCALL("finit_module", CLASS_DESC, ULONG,
        {"fd", FD}, {"param_values", STRING}, {"flags", FLAGS(load_flags)}),
    SYSCALL("delete_module", 0, ULONG, {"name", STRING}, {"flags", FLAGS(unload_flags)}),
    SYSCALL("kexec_load", 0, ULONG,
        {"entry", ADDR}, {"nr_segments", ULONG}, {"segments", IN_ARRAY(&kernel_segment, ARG(1), .most = 16)},
        {"flags", SHOWN_BY(WORD, show_kernel_flags)}),
    SYSCALL("kexec_file_load", CLASS_DESC, ULONG,
        {"kernel_fd", FD}, {"initrd_fd", FD}, {"cmdline_len", ULONG}, {"cmdline", IN_BYTES(ARG(2))},
        {"flags", FLAGS_OF(WORD, kernel_file_flags)}),
    SYSCALL("reboot", 0, ULONG,
        {"magic", ENUM(first_magic)}, {"magic2", ENUM(second_magic)}, {"op", ENUM(reboot_commands)},
        {"arg", CHOICE(&reboot_commands, REST(NO_ARGS), ARG(2))}),

    SYSCALL("syslog", 0, ULONG, {"type", EXPLAINED_INT(log_actions)},
        {NULL, CHOICE(&log_actions, REST({"bufp", ADDR}, {"len", INT}), ARG(0))}),
    SYSCALL("swapon", CLASS_FILE, ULONG,
        {"path", PATH}, {"swapflags", SHOWN_BY(4, show_swap_flags)}),
    SYSCALL("swapoff acct uselib", CLASS_FILE, ULONG, {"path", PATH}),
    SYSCALL("sethostname setdomainname", 0, ULONG,
        {"name", IN_BYTES(INT_ARG(1), .most = 64)}, {"len", UINT}),
    SYSCALL("vhangup", 0, ULONG, NO_ARGS),

    SYSCALL("lookup_dcookie", 0, ULONG,
        {"cookie", U64}, {"buffer", OUT_BYTES(RESULT)}, {"len", ULONG}),
    SYSCALL("_sysctl", 0, ULONG,
        {"args", IN(STRUCT({"name", ADDR}, {"nlen", INT}, {"oldval", ADDR}, {"oldlenp", ADDR},
                           {"newval", ADDR}, {"newlen", ULONG},
                           {NULL, ARRAY(LONG, 4), FIELD_HIDDEN}))}),
    SYSCALL("get_kernel_syms vm86old", 0, ULONG, WORDS_1),
    SYSCALL("create_module bdflush", 0, ULONG, WORDS_2),
    SYSCALL("sysfs", 0, ULONG, WORDS_3),
    SYSCALL("query_module vm86", 0, ULONG, WORDS_5),
    {0},
};

/* clang-format on */
