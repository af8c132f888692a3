/* What the agent's C code needs to know of aarch64. Registers are DWARF numbers. */
#pragma once

#include "agent/layout.h"

enum {
    MACHINE_SP = 31,
    MACHINE_LINK = 30,
    MACHINE_RESULT = 0,
    MACHINE_SECOND_RESULT = 1,
    MACHINE_SYSCALL_NUMBER = 8,
    MACHINE_CALL_PUSH_SIZE = 0,
    MACHINE_HAS_DISPATCH = false,
};

/* Without the barrier, the counter may be read long before its turn. */
static inline uint64_t machine_ticks(void)
{
    uint64_t ticks;
    __asm__ volatile("isb\n mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

static inline uint64_t machine_fenced_ticks(void)
{
    return machine_ticks();
}

/* It clears SVE state, so it is only for the hooks around a syscall of the program's. */
static inline int64_t machine_syscall(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                      uint64_t e)
{
    register uint64_t x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register uint64_t x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x8) : "memory");
    return (int64_t)x0;
}

static inline void machine_prefetch_for_writing(const void *address)
{
    __builtin_prefetch(address, 1);
}

static inline void machine_call_arguments(const struct agent_frame *frame, uint64_t *integers)
{
    for (size_t i = 0; i < CALL_INTEGER_WORDS; i++)
        integers[i] = frame->value[i];
}

static inline void machine_syscall_arguments(const struct agent_frame *frame, uint64_t *integers)
{
    machine_call_arguments(frame, integers);
}

/* The agent never writes a vector register, so they still hold the program's values. */
static inline void machine_floats(uint64_t floats[static CALL_FLOAT_WORDS])
{
    __asm__ volatile(".arch_extension fp\n"
                     ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
                     "str q\\n, [%1, #16 * \\n]\n"
                     ".endr"
                     : "=m"(*(uint64_t(*)[CALL_FLOAT_WORDS])floats)
                     : "r"(floats));
}

static inline uint32_t machine_thread_int(int64_t offset)
{
    return *(const volatile uint32_t *)(void *)((char *)__builtin_thread_pointer() + offset);
}

static inline target_addr machine_return_address(const struct agent_frame *frame)
{
    return frame->value[MACHINE_LINK] & CODE_ADDRESS_MASK;
}

static inline bool machine_just_returned(const struct agent_frame *frame, target_addr site)
{
    return machine_return_address(frame) == site;
}
