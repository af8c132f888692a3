/* ptrace, as another tracer calls it. */
#include "arch/layouts.h"
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

/* clang-format off */

static CONSTANTS(options, "PTRACE_O_???",
    {"PTRACE_O_TRACESYSGOOD", 0x1}, {"PTRACE_O_TRACEFORK", 0x2}, {"PTRACE_O_TRACEVFORK", 0x4},
    {"PTRACE_O_TRACECLONE", 0x8}, {"PTRACE_O_TRACEEXEC", 0x10}, {"PTRACE_O_TRACEVFORKDONE", 0x20},
    {"PTRACE_O_TRACEEXIT", 0x40}, {"PTRACE_O_TRACESECCOMP", 0x80}, {"PTRACE_O_EXITKILL", 0x100000},
    {"PTRACE_O_SUSPEND_SECCOMP", 0x200000});

static CONSTANTS(register_sets, "NT_???",
    {"NT_PRSTATUS", 1}, {"NT_FPREGSET", 2}, {"NT_PRPSINFO", 3}, {"NT_PRXREG", 4},
    {"NT_PLATFORM", 5}, {"NT_AUXV", 6}, {"NT_GWINDOWS", 7}, {"NT_ASRS", 8},
    PORT_REGISTER_SETS {"NT_FILE", 0x46494c45},
    {"NT_PRXFPREG", 0x46e62b7f}, {"NT_SIGINFO", 0x53494749});

static CONSTANTS(peek_flags, "PTRACE_PEEKSIGINFO_???", {"PTRACE_PEEKSIGINFO_SHARED", 0x1});
static const struct type peek_range = {STRUCT_OF(
    {"off", U64}, {"flags", FLAGS(peek_flags)}, {"nr", UINT})};

#define WITH_OF(address, data) CALL_OF(NULL, {"pid", PID}, {"addr", address}, {"data", data})
#define WITH(address, data)    TYPE(WITH_OF(address, data))
#define ONLY(address)          REST({"pid", PID}, {"addr", address, .at = ARG(3)})

static const struct type process_alone = {CALL_OF(NULL, {"pid", PID})};
static const struct type addresses = {WITH_OF(ADDR, ADDR)};
static const struct type size_and_address = {WITH_OF(ULONG, ADDR)};
static const struct type peeking = {WITH_OF(ADDR, OUT(ADDR))};
static const struct type resuming = {WITH_OF(ADDR, SIGNAL)};
static const struct type setting_options = {WITH_OF(ADDR, FLAGS_OF(WORD, options))};

/* Only the general registers, NT_PRSTATUS, are decoded. */
#define GENERAL_SET(sized) {STRUCT_OF( \
    {"iov_base", sized(&port_registers, FIELD("iov_len"), .flags = TYPE_TRIMMED)}, {"iov_len", ULONG})}
#define REGISTER_SET(way, general) {WITH_OF(ENUM_OF(WORD, register_sets), POINTER(way, ONE, \
    .target = CHOICE(CASES({NULL, 1, .type = &(general)}), &iovec_addresses, ARG(2))))}

static const struct type general_set_out = GENERAL_SET(OUT_SIZED);
static const struct type general_set_in = GENERAL_SET(IN_SIZED);
static const struct type getting_set = REGISTER_SET(LATE, general_set_out);
static const struct type setting_set = REGISTER_SET(IN, general_set_in);

static CONSTANTS(requests, "PTRACE_???",
    {"PTRACE_TRACEME", 0, .type = REST(NO_ARGS)},
    {"PTRACE_PEEKTEXT", 1, .type = &peeking},
    {"PTRACE_PEEKDATA", 2, .type = &peeking},
    {"PTRACE_PEEKUSER", 3, .type = WITH(&port_user_offset, OUT(ADDR))},
    {"PTRACE_POKETEXT", 4, .type = &addresses},
    {"PTRACE_POKEDATA", 5, .type = &addresses},
    {"PTRACE_POKEUSER", 6, .type = WITH(&port_user_offset, ADDR)},
    {"PTRACE_CONT", 7, .type = &resuming},
    {"PTRACE_KILL", 8, .type = &process_alone},
    {"PTRACE_SINGLESTEP", 9, .type = &resuming},
    {"PTRACE_ATTACH", 16, .type = &process_alone},
    {"PTRACE_DETACH", 17, .type = &resuming},
    {"PTRACE_SYSCALL", 24, .type = &resuming},
    {"PTRACE_SYSEMU", 31, .type = &resuming},
    {"PTRACE_SYSEMU_SINGLESTEP", 32, .type = &resuming},
    {"PTRACE_SETOPTIONS", 0x4200, .type = &setting_options},
    {"PTRACE_GETEVENTMSG", 0x4201, .type = WITH(ADDR, OUT(ULONG))},
    {"PTRACE_GETSIGINFO", 0x4202, .type = WITH(ADDR, OUT(&siginfo_type))},
    {"PTRACE_SETSIGINFO", 0x4203, .type = WITH(ADDR, IN(&siginfo_type))},
    {"PTRACE_GETREGSET", 0x4204, .type = &getting_set},
    {"PTRACE_SETREGSET", 0x4205, .type = &setting_set},
    {"PTRACE_SEIZE", 0x4206, .type = &setting_options},
    {"PTRACE_INTERRUPT", 0x4207, .type = &process_alone},
    {"PTRACE_LISTEN", 0x4208, .type = &process_alone},
    {"PTRACE_PEEKSIGINFO", 0x4209, .type = WITH(IN(&peek_range), OUT_ARRAY(&siginfo_type, RESULT))},
    {"PTRACE_GETSIGMASK", 0x420a, .type = WITH(ULONG, SIGSET(OUT, ARG(2)))},
    {"PTRACE_SETSIGMASK", 0x420b, .type = WITH(ULONG, SIGSET(IN, ARG(2)))},
    {"PTRACE_SECCOMP_GET_FILTER", 0x420c, .type = &size_and_address},
    {"PTRACE_SECCOMP_GET_METADATA", 0x420d, .type = &size_and_address},
    {"PTRACE_GET_SYSCALL_INFO", 0x420e, .type = &size_and_address},
    {"PTRACE_SET_SYSCALL_INFO", 0x4212, .type = &size_and_address},

    PORT_PTRACE_REQUESTS
    {"PTRACE_GET_RSEQ_CONFIGURATION", 0x420f}, {"PTRACE_SET_SYSCALL_USER_DISPATCH_CONFIG", 0x4210},
    {"PTRACE_GET_SYSCALL_USER_DISPATCH_CONFIG", 0x4211});

const struct syscall_row ptrace_syscalls[] = {
    SYSCALL("ptrace", 0, ULONG,
        {"op", ENUM_OF(WORD, requests)}, {NULL, CHOICE(&requests, &addresses, ARG(0))}),
    {0},
};

/* clang-format on */
