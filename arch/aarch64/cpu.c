#include "arch/aarch64/aarch64.h"
#include "arch/aarch64/aarch64_cpu.h"
#include "arch/aarch64/spill.h"

#include <signal.h>
#include <sys/ucontext.h>

static bool return_address(const struct registers *registers, const struct memory *memory UNUSED,
                           target_addr *address)
{
    *address = registers->word[LINK] & CODE_ADDRESS_MASK;
    return true;
}

/* As machine_just_returned in agent_machine.h. */
static bool just_returned(const struct registers *registers, const struct memory *memory UNUSED,
                          target_addr address)
{
    return (registers->word[LINK] & CODE_ADDRESS_MASK) == address;
}

static void read_arguments(pid_t tid, const struct registers *registers,
                           const struct memory *memory UNUSED, unsigned flags,
                           struct call_words *words)
{
    memcpy(words->integers, registers->word, sizeof words->integers);
    if (flags & CAPTURE_FLOATS)
        aarch64_read_vectors(tid, words->floats, CALL_FLOAT_WORDS);
}

static void read_results(pid_t tid, const struct registers *registers, unsigned flags,
                         struct call_words *words)
{
    memcpy(words->results, registers->word, sizeof words->results);
    if (flags & CAPTURE_FLOATS)
        aarch64_read_vectors(tid, words->float_results, CALL_FLOAT_RESULT_WORDS);
}

/* Every handler's frame begins with a siginfo and a context. */
static bool signal_stack(const struct registers *registers, const struct memory *memory,
                         target_addr *base)
{
    target_addr context = registers->word[SP] + sizeof(siginfo_t);
    return memory_read(memory, context + offsetof(ucontext_t, uc_stack.ss_sp), base, sizeof *base);
}

static const uint8_t by_dwarf_number[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                          11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                          22, 23, 24, 25, 26, 27, 28, 29, 30, SP};
static const uint32_t breakpoint = OPCODE_BRK;
static const uint32_t syscall_instruction = OPCODE_SVC;

static target_addr mask_at_handler(const struct registers *registers)
{
    return registers->word[SP] + sizeof(siginfo_t) + offsetof(ucontext_t, uc_sigmask);
}

static target_addr mask_at_sigreturn(const struct registers *registers, bool is_rt UNUSED)
{
    return mask_at_handler(registers);
}

extern const uint8_t standby_aarch64[], standby_aarch64_end[];

static const struct abi_standby standby = {
    .image = standby_aarch64,
    .image_end = standby_aarch64_end,
    .result_register = X5,
    .return_register = PC,
    .returns_by_frame = true,
    .read_vectors = aarch64_read_scalable,
    .mask_at_handler = mask_at_handler,
    .mask_at_sigreturn = mask_at_sigreturn,
};

const struct abi_cpu aarch64_cpu = {
    .fetch = aarch64_fetch,
    .store = aarch64_store,
    .running_abi = aarch64_running_abi,
    .save_volatile = aarch64_save_volatile,
    .restore_volatile = aarch64_restore_volatile,
    .has_shadow_stack = aarch64_has_shadow_stack,
    .pc = PC,
    .sp = SP,
    .thread_pointer = THREAD_POINTER,
    .syscall_number = X8,
    .syscall_active = SYSCALL_ACTIVE,
    .syscall_result = X0,
    .syscall_args = {0, 1, 2, 3, 4, 5},
    .rewinds_before_stops = true,
    .finisher = &aarch64_finisher,
    .by_dwarf_number = by_dwarf_number,
    .dwarf_count = COUNT_OF(by_dwarf_number),
    .tag_bits = UINT64_C(0xff) << 56,
    .red_zone = RED_ZONE,
    .return_address = return_address,
    .just_returned = just_returned,
    .read_arguments = read_arguments,
    .read_results = read_results,
    .signal_stack = signal_stack,
    .standby = &standby,
    .breakpoint = (const uint8_t *)&breakpoint,
    .breakpoint_size = sizeof breakpoint,
    .syscall = (const uint8_t *)&syscall_instruction,
    .syscall_size = sizeof syscall_instruction,
    .has_landing_pads = true,
    .decode = aarch64_decode,
    .relocate = aarch64_relocate,
    .write_jump = aarch64_write_jump,
    .reload_spilled = aarch64_reload_spilled,
    /* Under half of a branch's, so that two detours of one function reach each other. */
    .detour_reach = 60 << 20,
    .has_far_jumps = true,
};
