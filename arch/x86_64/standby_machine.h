/* What the standby's C code needs to know of x86-64. */
#pragma once

#include "agent/offsets.h"
#include "arch/x86_64/x86_standby.h"

#include <asm/prctl.h>
#include <asm/sigcontext.h>
#include <asm/ucontext.h>

enum {
    GS_PREFIX = 0x65
};

typedef struct ucontext machine_context;

/* The instruction that it calls is one that syscall dispatch lets by. */
static inline long machine_syscall(const struct standby *standby, long number,
                                   const unsigned long args[static 5])
{
    uintptr_t instruction = standby->tables.agent.syscall
                                ? standby->tables.agent.syscall
                                : (uintptr_t)standby + standby->header.syscall;
    register unsigned long fourth __asm__("r10") = args[3];
    register unsigned long fifth __asm__("r8") = args[4];
    register unsigned long sixth __asm__("r9") = 0;
    __asm__ volatile("lea -128(%%rsp), %%rsp; call *%%rcx; lea 128(%%rsp), %%rsp"
                     : "+a"(number), "+c"(instruction)
                     : "D"(args[0]), "S"(args[1]), "d"(args[2]), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "r11", "memory");
    return number;
}

static inline uintptr_t *machine_pc(machine_context *context)
{
    return (uintptr_t *)&context->uc_mcontext.rip;
}

static inline uintptr_t *machine_result(machine_context *context)
{
    return (uintptr_t *)&context->uc_mcontext.rax;
}

static inline uint32_t *machine_mask(machine_context *context)
{
    return (uint32_t *)&context->uc_sigmask;
}

static inline bool machine_is_syscall(uintptr_t address)
{
    const uint8_t *bytes = (const uint8_t *)address;
    return bytes[0] == 0x0f && bytes[1] == 0x05;
}

static inline bool machine_lacks_block(const struct standby *standby, uintptr_t pc)
{
    uintptr_t base = 1;
    machine_syscall(standby, __NR_arch_prctl,
                    (const unsigned long[5]){ARCH_GET_GS, (uintptr_t)&base});
    return !base && *(const uint8_t *)pc == GS_PREFIX;
}

static inline bool machine_use_block(const struct standby *standby, uintptr_t block)
{
    return machine_syscall(standby, __NR_arch_prctl,
                           (const unsigned long[5]){ARCH_SET_GS, block + BLOCK_REGISTER_BIAS}) == 0;
}

static inline uintptr_t machine_programs_sp(const machine_context *context UNUSED)
{
    uintptr_t word;
    __asm__ volatile("mov %%gs:(%1), %0"
                     : "=r"(word)
                     : "r"((long)AGENT_BLOCK_SAVED_SP - BLOCK_REGISTER_BIAS));
    return word;
}
