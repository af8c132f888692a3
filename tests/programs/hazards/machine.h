/* The few things that these programs do differently on each processor. */
#pragma once

#include <stdint.h>
#include <string.h>
#include <sys/ucontext.h>

#ifdef __aarch64__
#define CONTEXT_PC(context) (((ucontext_t *)(context))->uc_mcontext.pc)
#define CONTEXT_FIRST_ARGUMENT(context) (((ucontext_t *)(context))->uc_mcontext.regs[0])
#define INSTRUCTION_ALIGNMENT 4
#else
#define CONTEXT_PC(context) (((ucontext_t *)(context))->uc_mcontext.gregs[REG_RIP])
#define CONTEXT_FIRST_ARGUMENT(context) (((ucontext_t *)(context))->uc_mcontext.gregs[REG_RDI])
#define INSTRUCTION_ALIGNMENT 1
#endif

static inline __attribute__((always_inline)) long inline_syscall(long number)
{
#ifdef __aarch64__
    register long result __asm__("x0");
    register long loaded __asm__("x8") = number;
    __asm__ volatile("svc #0" : "=r"(result) : "r"(loaded) : "memory");
#else
    long result;
    __asm__ volatile("syscall" : "=a"(result) : "a"(number) : "rcx", "r11", "memory");
#endif
    return result;
}

/* Writes a function that makes a syscall, and returns its result plus `addend`. */
static inline void generate_syscall(char *code, uint32_t number, uint32_t addend)
{
#ifdef __aarch64__
    /* mov x8, #number; svc #0; add x0, x0, #addend; ret */
    const uint32_t whole[] = {0xd2800008 | number << 5, 0xd4000001, 0x91000000 | addend << 10,
                              0xd65f03c0};
#else
    /* mov $number, %eax; syscall; add $addend, %rax; ret */
    uint8_t whole[] = {0xb8, 0, 0, 0, 0, 0x0f, 0x05, 0x48, 0x05, 0, 0, 0, 0, 0xc3};
    memcpy(whole + 1, &number, sizeof number);
    memcpy(whole + 9, &addend, sizeof addend);
#endif
    memcpy(code, whole, sizeof whole);
    __builtin___clear_cache(code, code + sizeof whole);
}
