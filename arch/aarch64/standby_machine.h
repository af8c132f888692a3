/* What the standby's C code needs to know of aarch64. */
#pragma once

#include "agent/offsets.h"
#include "arch/aarch64/spill.h"
#include "standby/layout.h"

#include <asm/sigcontext.h>
#include <asm/siginfo.h>
#include <asm/signal.h>
#include <asm/ucontext.h>
#include <asm/unistd.h>

enum {
    MACHINE_SYSCALL_SIZE = 4,
    MACHINE_LINK = 30,
    /* The program's sp, back from the end of a block: see `struct agent_frame`. */
    SAVED_SP_FROM_END = 24,
};

#define SVC 0xd4000001U
#define BRK 0xd4200000U
#define OPERAND_OF_TRAP 0x001fffe0U

typedef struct ucontext machine_context;

static inline long machine_syscall(const struct standby *standby UNUSED, long number,
                                   const unsigned long args[static 5])
{
    register unsigned long x0 __asm__("x0") = args[0], x1 __asm__("x1") = args[1];
    register unsigned long x2 __asm__("x2") = args[2], x3 __asm__("x3") = args[3];
    register unsigned long x4 __asm__("x4") = args[4], x5 __asm__("x5") = 0;
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc #0"
                     : "+r"(x0)
                     : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
                     : "memory");
    return (long)x0;
}

static inline uintptr_t *machine_pc(machine_context *context)
{
    return (uintptr_t *)&context->uc_mcontext.pc;
}

static inline uintptr_t *machine_result(machine_context *context)
{
    return (uintptr_t *)&context->uc_mcontext.regs[0];
}

static inline uint32_t *machine_mask(machine_context *context)
{
    return (uint32_t *)&context->uc_sigmask;
}

static inline bool machine_is_syscall(uintptr_t address)
{
    return *(const uint32_t *)address == SVC;
}

/* The pc is still at the breakpoint. Once the code is healed, one of the program's stays there. */
static inline bool machine_rewind_breakpoint(const struct standby *standby, const siginfo_t *info,
                                             uintptr_t *pc)
{
    if (info->si_code != TRAP_BRKPT)
        return false;
    /* A hook has given up. Called again, it finds that it is abandoned. */
    if (*pc + sizeof(uint32_t) == standby->tables.agent.hooks.start)
        *pc = CONTAINER_OF(pc, struct sigcontext, pc)->regs[MACHINE_LINK] - HOOK_CALL_SIZE;
    for (const struct journal_entry *entry = standby->tables.journal; entry->kind; entry++)
        if (entry->kind == JOURNAL_FAR_JUMP && entry->address == *pc)
            *pc = entry->detail;
    return (*(const uint32_t *)*pc & ~OPERAND_OF_TRAP) != BRK;
}

/* No cache line is shorter than the step. */
static inline void machine_code_was_written(uintptr_t start, size_t size)
{
    const size_t step = 16;
    for (size_t at = 0; at < size; at += step)
        __asm__ volatile("dc cvau, %0" : : "r"(start + at) : "memory");
    __asm__ volatile("dsb ish" : : : "memory");
    for (size_t at = 0; at < size; at += step)
        __asm__ volatile("ic ivau, %0" : : "r"(start + at) : "memory");
    __asm__ volatile("dsb ish\n isb" : : : "memory");
}

/* A hook that finds no block gives up by itself, with no fault. */
static inline bool machine_lacks_block(const struct standby *standby UNUSED, uintptr_t pc UNUSED)
{
    return false;
}

static inline bool machine_use_block(const struct standby *standby UNUSED, uintptr_t block UNUSED)
{
    return false;
}

/* For a frame on a hook's stack. A block begins at a page, and holds its own address. */
static inline uintptr_t machine_programs_sp(const machine_context *context)
{
    uintptr_t block = align_down((uintptr_t)context, STANDBY_PAGE);
    while (*(const uintptr_t *)(block + AGENT_BLOCK_SELF) != block)
        block -= STANDBY_PAGE;
    return *(const uintptr_t *)(block + AGENT_BLOCK_SIZE - SAVED_SP_FROM_END);
}
