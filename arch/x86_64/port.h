/* See arch/abi.h. These serve i386 too. */
#pragma once

#define AGENT_FRAME_REGISTERS 16
#define QUICK_HOOK_SIZE 512

/*
 * How far above a thread's block %gs points. A program can set %gs with no syscall, and the next
 * hook must then fault before it writes anything. So a hook begins with a store that needs
 * alignment, and this is odd, as no program's base is. Even then, it would land far from that base.
 */
#define BLOCK_REGISTER_BIAS 0x7f000001

/* rax, rbx, rcx, rdi, rsi and r8, a hex digit each from the right; and r14. */
#define GO_ARGUMENT_REGISTERS 0x845230ULL
#define GO_GOROUTINE_REGISTER 14

#ifndef __ASSEMBLER__
enum {
    ARGUMENT_REGISTERS = 6,
    CALL_INTEGER_WORDS = ARGUMENT_REGISTERS,
    FLOAT_REGISTER_WORDS = 1, /* the low half */
    CALL_FLOAT_WORDS = 8,
    CALL_FLOAT_RESULT_WORDS = 2,
};
#endif
