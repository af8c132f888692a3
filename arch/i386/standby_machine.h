/* What the standby's C code needs to know of i386, which has no agent. */
#pragma once

#include "arch/x86_64/x86_standby.h"

#include <asm/sigcontext.h>

/*
 * The address of a `struct sigcontext`. The entry code adds 1 if that is in the old kind of frame,
 * which a handler without SA_SIGINFO gets.
 */
typedef struct machine_context machine_context;

static inline struct sigcontext *registers_in(machine_context *context)
{
    return (struct sigcontext *)((uintptr_t)context & ~(uintptr_t)1);
}

long standby_syscall(long number, const unsigned long *args);

static inline long machine_syscall(const struct standby *standby UNUSED, long number,
                                   const unsigned long args[static 5])
{
    return standby_syscall(number, args);
}

static inline uintptr_t *machine_pc(machine_context *context)
{
    return (uintptr_t *)&registers_in(context)->eip;
}

static inline uintptr_t *machine_result(machine_context *context)
{
    return (uintptr_t *)&registers_in(context)->eax;
}

static inline uint32_t *machine_mask(machine_context *context)
{
    struct sigcontext *registers = registers_in(context);
    return (uintptr_t)context & 1 ? (uint32_t *)&registers->oldmask : (uint32_t *)(registers + 1);
}

static inline bool machine_is_syscall(uintptr_t address)
{
    const uint8_t *bytes = (const uint8_t *)address;
    return bytes[0] == X86_INTERRUPT && bytes[1] == 0x80;
}

/* These are reached only through an agent's tables. */
static inline bool machine_lacks_block(const struct standby *standby UNUSED, uintptr_t pc UNUSED)
{
    return false;
}

static inline bool machine_use_block(const struct standby *standby UNUSED, uintptr_t block UNUSED)
{
    return false;
}

static inline uintptr_t machine_programs_sp(const machine_context *context UNUSED)
{
    return 0;
}
