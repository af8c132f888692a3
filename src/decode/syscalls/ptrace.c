/* ptrace, as another tracer calls it. */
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
    {"NT_386_TLS", 0x200}, {"NT_386_IOPERM", 0x201}, {"NT_X86_XSTATE", 0x202},
    {"NT_X86_SHSTK", 0x204}, {"NT_X86_XSAVE_LAYOUT", 0x205}, {"NT_FILE", 0x46494c45},
    {"NT_PRXFPREG", 0x46e62b7f}, {"NT_SIGINFO", 0x53494749});

#define IN_USER(member) "offsetof(struct user, " #member ")"

/* In order. The last marks the end. */
static CONSTANTS(user_area, NULL,
    {"8*R15", 0}, {"8*R14", 8}, {"8*R13", 16}, {"8*R12", 24}, {"8*RBP", 32}, {"8*RBX", 40},
    {"8*R11", 48}, {"8*R10", 56}, {"8*R9", 64}, {"8*R8", 72}, {"8*RAX", 80}, {"8*RCX", 88},
    {"8*RDX", 96}, {"8*RSI", 104}, {"8*RDI", 112}, {"8*ORIG_RAX", 120}, {"8*RIP", 128},
    {"8*CS", 136}, {"8*EFL", 144}, {"8*RSP", 152}, {"8*SS", 160},
    {IN_USER(u_fpvalid), 216}, {IN_USER(i387), 224}, {IN_USER(u_tsize), 736},
    {IN_USER(u_dsize), 744}, {IN_USER(u_ssize), 752}, {IN_USER(start_code), 760},
    {IN_USER(start_stack), 768}, {IN_USER(signal), 776}, {IN_USER(reserved), 784},
    {IN_USER(u_ar0), 792}, {IN_USER(u_fpstate), 800}, {IN_USER(magic), 808}, {IN_USER(u_comm), 816},
    {IN_USER(u_debugreg), 848}, {"sizeof(struct user)", 912});

#define REGISTER(name) {#name, HEX_LONG}

static const struct type wide_registers = {STRUCT_OF(
    REGISTER(r15), REGISTER(r14), REGISTER(r13), REGISTER(r12), REGISTER(rbp), REGISTER(rbx),
    REGISTER(r11), REGISTER(r10), REGISTER(r9), REGISTER(r8), REGISTER(rax), REGISTER(rcx),
    REGISTER(rdx), REGISTER(rsi), REGISTER(rdi), REGISTER(orig_rax), REGISTER(rip), REGISTER(cs),
    REGISTER(eflags), REGISTER(rsp), REGISTER(ss), REGISTER(fs_base), REGISTER(gs_base),
    REGISTER(ds), REGISTER(es), REGISTER(fs), REGISTER(gs))};

static const struct type narrow_registers = {STRUCT_OF(
    REGISTER(ebx), REGISTER(ecx), REGISTER(edx), REGISTER(esi), REGISTER(edi), REGISTER(ebp),
    REGISTER(eax), REGISTER(xds), REGISTER(xes), REGISTER(xfs), REGISTER(xgs), REGISTER(orig_eax),
    REGISTER(eip), REGISTER(xcs), REGISTER(eflags), REGISTER(esp), REGISTER(xss))};

static const struct type registers = {
    .kind = TYPE_CHOICE, .selector = {SOURCE_WORD_SIZE}, .target = &wide_registers,
    .constants = CASES({NULL, 4, .type = &narrow_registers})};

static CONSTANTS(peek_flags, "PTRACE_PEEKSIGINFO_???", {"PTRACE_PEEKSIGINFO_SHARED", 0x1});
static const struct type peek_range = {STRUCT_OF(
    {"off", U64}, {"flags", FLAGS(peek_flags)}, {"nr", UINT})};

/* clang-format on */

static struct value *show_user_offset(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t offset)
{
    const struct constant *member = &user_area.items[user_area.count - 1];
    if (offset > member->value || decoder->abi->word_size != 8)
        return show_address(decoder, offset);
    while (member->value > offset)
        member--;
    unsigned past = (unsigned)(offset - member->value);
    return show_symbol(decoder, offset,
                       past ? arena_printf(decoder->arena, "%s+%u", member->name, past)
                            : member->name);
}

/* clang-format off */

#define WITH_OF(address, data) CALL_OF(NULL, {"pid", PID}, {"addr", address}, {"data", data})
#define WITH(address, data)    TYPE(WITH_OF(address, data))
#define ONLY(address)          REST({"pid", PID}, {"addr", address, .at = ARG(3)})

static const struct type user_offset = {.width = WORD, .show = show_user_offset};
static const struct type process_alone = {CALL_OF(NULL, {"pid", PID})};
static const struct type addresses = {WITH_OF(ADDR, ADDR)};
static const struct type size_and_address = {WITH_OF(ULONG, ADDR)};
static const struct type peeking = {WITH_OF(ADDR, OUT(ADDR))};
static const struct type resuming = {WITH_OF(ADDR, SIGNAL)};
static const struct type setting_options = {WITH_OF(ADDR, FLAGS_OF(WORD, options))};

/* Only the general registers, NT_PRSTATUS, are decoded. */
#define GENERAL_SET(sized) {STRUCT_OF( \
    {"iov_base", sized(&registers, FIELD("iov_len"), .flags = TYPE_TRIMMED)}, {"iov_len", ULONG})}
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
    {"PTRACE_PEEKUSER", 3, .type = WITH(&user_offset, OUT(ADDR))},
    {"PTRACE_POKETEXT", 4, .type = &addresses},
    {"PTRACE_POKEDATA", 5, .type = &addresses},
    {"PTRACE_POKEUSER", 6, .type = WITH(&user_offset, ADDR)},
    {"PTRACE_CONT", 7, .type = &resuming},
    {"PTRACE_KILL", 8, .type = &process_alone},
    {"PTRACE_SINGLESTEP", 9, .type = &resuming},
    {"PTRACE_GETREGS", 12, .type = ONLY(OUT(&registers))},
    {"PTRACE_SETREGS", 13, .type = ONLY(IN(&registers))},
    {"PTRACE_GETFPREGS", 14, .type = ONLY(ADDR)},
    {"PTRACE_SETFPREGS", 15, .type = ONLY(ADDR)},
    {"PTRACE_ATTACH", 16, .type = &process_alone},
    {"PTRACE_DETACH", 17, .type = &resuming},
    {"PTRACE_OLDSETOPTIONS", 21, .type = &setting_options},
    {"PTRACE_SYSCALL", 24, .type = &resuming},
    {"PTRACE_SYSEMU", 31, .type = &resuming},
    {"PTRACE_SYSEMU_SINGLESTEP", 32, .type = &resuming},
    {"PTRACE_SINGLEBLOCK", 33, .type = &resuming},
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

    {"PTRACE_GETFPXREGS", 0x12}, {"PTRACE_SETFPXREGS", 0x13}, {"PTRACE_GET_THREAD_AREA", 0x19},
    {"PTRACE_SET_THREAD_AREA", 0x1a}, {"PTRACE_ARCH_PRCTL", 0x1e},
    {"PTRACE_GET_RSEQ_CONFIGURATION", 0x420f}, {"PTRACE_SET_SYSCALL_USER_DISPATCH_CONFIG", 0x4210},
    {"PTRACE_GET_SYSCALL_USER_DISPATCH_CONFIG", 0x4211});

const struct syscall_row ptrace_syscalls[] = {
    SYSCALL("ptrace", 0, ULONG,
        {"op", ENUM_OF(WORD, requests)}, {NULL, CHOICE(&requests, &addresses, ARG(0))}),
    {0},
};

/* clang-format on */
