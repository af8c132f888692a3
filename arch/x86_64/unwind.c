#include "arch/unwind.h"

#include "arch/x86_64/x86_64.h"

/* struct sigcontext: r8 to r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip. */
static const uint8_t sigcontext[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16};

static const struct signal_trampoline trampolines[] = {
    {
        .code = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", /* mov $SYS_rt_sigreturn, %rax; syscall */
        .code_size = 9,
        .registers = sigcontext,
        .register_count = COUNT_OF(sigcontext),
        .offset = 40, /* of uc_mcontext */
    },
};

/* enum perf_event_x86_regs: ax, bx, cx, dx, si, di, bp, sp, ip; and from bit 16, r8 to r15. */
static const uint8_t perf_order[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};

const struct abi_unwind x86_64_unwind = {
    .stack_pointer = 7,
    .frame_pointer = 6,
    .return_address = 16,
    .register_count = 17,
    .code_address_mask = UINT64_MAX,
    .trampolines = trampolines,
    .trampoline_count = COUNT_OF(trampolines),
    .perf_mask = 0xff01ff,
    .perf_order = perf_order,
    .core_register_count = 27,
};
