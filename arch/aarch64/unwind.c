#include "arch/unwind.h"

#include "arch/aarch64/aarch64.h"
#include "port.h"

/* Both struct sigcontext and enum perf_event_arm_regs have x0 to x30, sp and pc. */
static const uint8_t in_order[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                   11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                   22, 23, 24, 25, 26, 27, 28, 29, 30, 31, PROGRAM_COUNTER};

static const struct signal_trampoline trampolines[] = {
    {
        .code = "\x68\x11\x80\xd2\x01\x00\x00\xd4", /* mov x8, #SYS_rt_sigreturn; svc #0 */
        .code_size = 8,
        .registers = in_order,
        .register_count = COUNT_OF(in_order),
        .offset = 312, /* past the siginfo, of uc_mcontext.regs */
    },
};

const struct abi_unwind aarch64_unwind = {
    .stack_pointer = 31,
    .frame_pointer = 29,
    .return_address = 30,
    .register_count = 32,
    .has_link_register = true,
    .frame_record_is_loose = true,
    .code_address_mask = CODE_ADDRESS_MASK,
    .trampolines = trampolines,
    .trampoline_count = COUNT_OF(trampolines),
    .perf_mask = (UINT64_C(1) << COUNT_OF(in_order)) - 1,
    .perf_order = in_order,
    .core_register_count = 34,
};
