#include "arch/unwind.h"

#include <sys/reg.h>

#include "arch/i386/i386.h"

/*
 * struct sigcontext, past its segments: edi, esi, ebp, esp, ebx, edx, ecx, eax, trapno, err, eip.
 */
static const uint8_t sigcontext[] = {7, 6, 5, 4, 3, 2, 1, 0, NOT_A_REGISTER, NOT_A_REGISTER, 8};

static const struct signal_trampoline trampolines[] = {
    {
        .code = "\x58\xb8\x77\0\0\0\xcd\x80", /* pop %eax; mov $SYS_sigreturn, %eax; int $0x80 */
        .code_size = 8,
        .registers = sigcontext,
        .register_count = COUNT_OF(sigcontext),
        .offset = 4 + 16, /* the signal's number; the segments */
    },
    {
        .code = "\xb8\xad\0\0\0\xcd\x80", /* mov $SYS_rt_sigreturn, %eax; int $0x80 */
        .code_size = 7,
        .registers = sigcontext,
        .register_count = COUNT_OF(sigcontext),
        .offset = 12 + 128 + 20 + 16, /* the arguments; siginfo; up to uc_mcontext; the segments */
    },
};

/* enum perf_event_x86_regs: ax, bx, cx, dx, si, di, bp, sp, ip. */
static const uint8_t perf_order[] = {0, 3, 1, 2, 6, 7, 5, 4, 8};

static const uint8_t core_order[] = {RBX, RCX, RDX,      RSI, RDI, RBP,    RAX, DS, ES,
                                     FS,  GS,  ORIG_RAX, RIP, CS,  EFLAGS, RSP, SS};

const struct abi_unwind i386_unwind = {
    .stack_pointer = 4,
    .frame_pointer = 5,
    .return_address = 8,
    .register_count = 9,
    .code_address_mask = UINT32_MAX,
    .trampolines = trampolines,
    .trampoline_count = COUNT_OF(trampolines),
    .perf_mask = 0x1ff,
    .perf_order = perf_order,
    .core_order = core_order,
    .core_register_count = COUNT_OF(core_order),
};
