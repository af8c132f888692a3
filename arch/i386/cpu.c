#include "arch/i386/i386.h"
#include "arch/standby.h"
#include "arch/x86_64/x86_cpu.h"

#include <sys/ptrace.h>
#include <sys/user.h>

/* All arguments are on the stack; its first words stand in for argument registers. */
static void read_arguments(pid_t tid UNUSED, const struct registers *registers UNUSED,
                           const struct memory *memory, unsigned flags UNUSED,
                           struct call_words *words)
{
    uint32_t stack[CALL_INTEGER_WORDS] = {0};
    memory->read(memory, words->stack_args, stack, sizeof stack);
    for (size_t i = 0; i < CALL_INTEGER_WORDS; i++)
        words->integers[i] = stack[i];
}

static void read_results(pid_t tid, const struct registers *registers, unsigned flags,
                         struct call_words *words)
{
    words->results[0] = (uint32_t)registers->word[RAX];
    words->results[1] = (uint32_t)registers->word[RDX];
    if (!(flags & CAPTURE_FLOATS))
        return;
    /* A result of any floating type is in st(0); it is passed on as a double. */
    struct user_fpregs_struct state = {0};
    ptrace(PTRACE_GETFPREGS, tid, NULL, &state);
    long double extended;
    memcpy(&extended, state.st_space, sizeof extended);
    double result = (double)extended;
    memcpy(&words->float_results[0], &result, sizeof result);
}

/* With no red zone, a signal may have overwritten the popped address: only sp can tell. */
static bool just_returned(const struct registers *registers UNUSED,
                          const struct memory *memory UNUSED, target_addr address UNUSED)
{
    return true;
}

/* Only SA_SIGINFO handlers get a context, in ecx: its stack_t follows two words. */
static bool signal_stack(const struct registers *registers, const struct memory *memory,
                         target_addr *base)
{
    *base = 0;
    return registers->word[RCX] &&
           memory_read(memory, registers->word[RCX] + 2 * sizeof(uint32_t), base, sizeof(uint32_t));
}

static const uint8_t by_dwarf_number[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI};
static const uint8_t syscall_instruction[] = {0xcd, 0x80};

/*
 * The mask's place in the two kinds of frame. By its sigreturn, the old kind has lost its return
 * address and the signal's number, and the other just the address.
 */
enum {
    MASK_IN_OLD_FRAME = 88,
    MASK_IN_RT_FRAME = 252,
};

static target_addr mask_at_handler(const struct registers *registers)
{
    return registers->word[RSP] + (registers->word[RCX] ? MASK_IN_RT_FRAME : MASK_IN_OLD_FRAME);
}

static target_addr mask_at_sigreturn(const struct registers *registers, bool is_rt)
{
    return registers->word[RSP] +
           (is_rt ? MASK_IN_RT_FRAME - sizeof(uint32_t) : MASK_IN_OLD_FRAME - 2 * sizeof(uint32_t));
}

extern const uint8_t standby_i386[], standby_i386_end[];

/* mov $sigreturn, %eax; int $0x80. And the same for rt_sigreturn. */
static const uint8_t undispatched_returns[][7] = {{0xb8, 119, 0, 0, 0, 0xcd, 0x80},
                                                  {0xb8, 173, 0, 0, 0, 0xcd, 0x80}};

static const struct abi_standby standby = {
    .image = standby_i386,
    .image_end = standby_i386_end,
    .result_register = RSI,
    .return_register = RIP,
    .undispatched_returns = undispatched_returns,
    .undispatched_return_count = COUNT_OF(undispatched_returns),
    .mask_at_handler = mask_at_handler,
    .mask_at_sigreturn = mask_at_sigreturn,
};

const struct abi_cpu i386_cpu = {
    X86_CPU_MEMBERS,
    .thread_pointer = GS_BASE,
    .syscall_args = {RBX, RCX, RDX, RSI, RDI, RBP},
    .finisher = &i386_finisher,
    .by_dwarf_number = by_dwarf_number,
    .dwarf_count = COUNT_OF(by_dwarf_number),
    .call_push_size = 4,
    .result_pop_size = 4,
    .just_returned = just_returned,
    .read_arguments = read_arguments,
    .read_results = read_results,
    .signal_stack = signal_stack,
    .syscall = syscall_instruction,
    .syscall_size = sizeof syscall_instruction,
    .standby = &standby,
    .decode = i386_decode,
    .relocate = i386_relocate,
};
