/* What the agent's C code needs to know of x86-64. */
#pragma once

#include "agent/layout.h"

/* DWARF numbers. */
enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10
};

enum {
    MACHINE_SP = RSP,
    MACHINE_RESULT = RAX,
    MACHINE_SECOND_RESULT = RDX,
    MACHINE_SYSCALL_NUMBER = RAX,
    MACHINE_CALL_PUSH_SIZE = 8,
    MACHINE_HAS_DISPATCH = true,
};

static inline uint64_t machine_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* With no fence, a call's cache misses would still be under way, and go to whatever comes next. */
static inline uint64_t machine_fenced_ticks(void)
{
    __asm__ volatile("lfence" ::: "memory");
    return machine_ticks();
}

static inline int64_t machine_syscall(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                      uint64_t e)
{
    register uint64_t r10 __asm__("r10") = d, r8 __asm__("r8") = e;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8)
                     : "rcx", "r11", "memory");
    return number;
}

/* Processors that lack prefetchw ignore it. */
static inline void machine_prefetch_for_writing(const void *address)
{
    __asm__("prefetchw (%0)" : : "r"(address));
}

static inline void machine_call_arguments(const struct agent_frame *frame, uint64_t *integers)
{
    integers[0] = frame->value[RDI];
    integers[1] = frame->value[RSI];
    integers[2] = frame->value[RDX];
    integers[3] = frame->value[RCX];
    integers[4] = frame->value[R8];
    integers[5] = frame->value[R9];
}

static inline void machine_syscall_arguments(const struct agent_frame *frame, uint64_t *integers)
{
    machine_call_arguments(frame, integers);
    integers[3] = frame->value[R10];
}

/* The agent never writes a vector register, so they still hold the program's values. */
static inline void machine_floats(uint64_t floats[static CALL_FLOAT_WORDS])
{
    __asm__ volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
                     "movq %%xmm\\n, 8 * \\n(%1)\n"
                     ".endr"
                     : "=m"(*(uint64_t(*)[CALL_FLOAT_WORDS])floats)
                     : "r"(floats));
}

static inline uint32_t machine_thread_int(int64_t offset)
{
    uint32_t value;
    __asm__ volatile("movl %%fs:(%1), %0" : "=r"(value) : "r"(offset) : "memory");
    return value;
}

static inline uint64_t *machine_stack(const struct agent_frame *frame)
{
    return (uint64_t *)(uintptr_t)frame->value[RSP];
}

static inline target_addr machine_return_address(const struct agent_frame *frame)
{
    return machine_stack(frame)[0];
}

/* The address that `ret` popped is still just below sp, where signal frames do not reach. */
static inline bool machine_just_returned(const struct agent_frame *frame, target_addr site)
{
    return machine_stack(frame)[-1] == site;
}
