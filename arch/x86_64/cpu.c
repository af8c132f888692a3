#include "arch/standby.h"
#include "arch/x86_64/x86_64.h"
#include "arch/x86_64/x86_cpu.h"

#include <sys/ptrace.h>
#include <sys/ucontext.h>
#include <sys/user.h>

static void read_floats(pid_t tid, uint64_t *floats, size_t count)
{
    struct user_fpregs_struct state = {0};
    ptrace(PTRACE_GETFPREGS, tid, NULL, &state);
    for (size_t i = 0; i < count; i++)
        memcpy(&floats[i], &state.xmm_space[4 * i], sizeof *floats);
}

static void read_arguments(pid_t tid, const struct registers *registers,
                           const struct memory *memory UNUSED, unsigned flags,
                           struct call_words *words)
{
    static const uint8_t order[CALL_INTEGER_WORDS] = {RDI, RSI, RDX, RCX, R8, R9};
    for (size_t i = 0; i < CALL_INTEGER_WORDS; i++)
        words->integers[i] = registers->word[order[i]];
    if (flags & CAPTURE_FLOATS)
        read_floats(tid, words->floats, CALL_FLOAT_WORDS);
}

static void read_results(pid_t tid, const struct registers *registers, unsigned flags,
                         struct call_words *words)
{
    words->results[0] = registers->word[RAX];
    words->results[1] = registers->word[RDX];
    if (flags & CAPTURE_FLOATS)
        read_floats(tid, words->float_results, CALL_FLOAT_RESULT_WORDS);
}

/* As machine_just_returned in agent_machine.h. */
static bool just_returned(const struct registers *registers, const struct memory *memory,
                          target_addr address)
{
    target_addr popped = 0;
    return memory_read(memory, registers->word[RSP] - sizeof popped, &popped, sizeof popped) &&
           popped == address;
}

/* The kernel passes every handler its context as the third argument. */
static bool signal_stack(const struct registers *registers, const struct memory *memory,
                         target_addr *base)
{
    return memory_read(memory, registers->word[RDX] + offsetof(ucontext_t, uc_stack.ss_sp), base,
                       sizeof *base);
}

static const uint8_t by_dwarf_number[] = {RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP,
                                          R8,  R9,  R10, R11, R12, R13, R14, R15};
static const uint8_t syscall_instruction[] = {0x0f, 0x05};

static target_addr mask_at_handler(const struct registers *registers)
{
    return registers->word[RDX] + offsetof(ucontext_t, uc_sigmask);
}

static target_addr mask_at_sigreturn(const struct registers *registers, bool is_rt UNUSED)
{
    return registers->word[RSP] + offsetof(ucontext_t, uc_sigmask);
}

extern const uint8_t standby_x86_64[], standby_x86_64_end[];

static const struct abi_standby standby = {
    .image = standby_x86_64,
    .image_end = standby_x86_64_end,
    .result_register = R12,
    .return_register = RCX,
    .needs_restorer = true,
    .mask_at_handler = mask_at_handler,
    .mask_at_sigreturn = mask_at_sigreturn,
};

const struct abi_cpu x86_64_cpu = {
    X86_CPU_MEMBERS,
    .thread_pointer = FS_BASE,
    .syscall_args = {RDI, RSI, RDX, R10, R8, R9},
    .finisher = &x86_64_finisher,
    .by_dwarf_number = by_dwarf_number,
    .dwarf_count = COUNT_OF(by_dwarf_number),
    .call_push_size = 8,
    .red_zone = 128,
    .just_returned = just_returned,
    .read_arguments = read_arguments,
    .read_results = read_results,
    .signal_stack = signal_stack,
    .syscall = syscall_instruction,
    .syscall_size = sizeof syscall_instruction,
    .standby = &standby,
    .decode = x86_64_decode,
    .relocate = x86_64_relocate,
    .reload_spilled = x86_64_reload_spilled,
};
