/* See arch/abi.h. */
#pragma once

#define AGENT_FRAME_REGISTERS 32
#define FINISHER_CODE_SIZE 384

/* The rest of a return address may hold a signature. */
#define CODE_ADDRESS_MASK 0xffffffffffffULL

/* A hex digit each, from the right. */
#define GO_ARGUMENT_REGISTERS 0x876543210ULL
#define GO_GOROUTINE_REGISTER 28

#ifndef __ASSEMBLER__
enum {
    ARGUMENT_REGISTERS = 8,
    CALL_INTEGER_WORDS = ARGUMENT_REGISTERS + 1, /* x8 says where a large result goes */
    FLOAT_REGISTER_WORDS = 2,                    /* a long double fills one */
    CALL_FLOAT_WORDS = 8 * FLOAT_REGISTER_WORDS,
    CALL_FLOAT_RESULT_WORDS = 4 * FLOAT_REGISTER_WORDS,
};
#endif
