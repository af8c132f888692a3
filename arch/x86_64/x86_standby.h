/* What the standby's C code needs to know of both x86-64 and i386. */
#pragma once

#include "standby/layout.h"

#include <asm/siginfo.h>
#include <asm/signal.h>
#include <asm/unistd.h>

enum {
    MACHINE_SYSCALL_SIZE = 2,
    X86_INT3 = 0xcc,
    X86_INTERRUPT = 0xcd,
};

/* The code is healed, so a breakpoint that is still there, in either form, is the program's. */
static inline bool machine_rewind_breakpoint(const struct standby *standby UNUSED,
                                             const siginfo_t *info, uintptr_t *pc)
{
    const uint8_t *next = (const uint8_t *)*pc;
    if (info->si_code != SI_KERNEL || next[-1] == X86_INT3 ||
        (next[-1] == 3 && next[-2] == X86_INTERRUPT))
        return false;
    --*pc;
    return true;
}

/* The processor notices by itself. */
static inline void machine_code_was_written(uintptr_t start UNUSED, size_t size UNUSED)
{
}
