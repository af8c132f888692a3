/*
 * The finisher: a few instructions that complete a syscall which xtrace interrupted, and return to
 * the program. It needs no tracer, and keeps all its state in a frame at the stack pointer.
 *
 * The frame is made of words: a header, then steps. Each step is a syscall.
 *
 *     for (;;)
 *         step = frame.step++, result = syscall(step.number, step.args)
 *         if ((unsigned)(result - step.whole) > step.slack)
 *             break
 *         frame.step.base += result & step.carry
 *     if (result >= 0 || step.base > 0)
 *         result = step.base + max(result, 0)
 *
 * Then it loads the program's registers from the header, and jumps to its pc with that result.
 */
#pragma once

#include "port.h"

#define FINISHER_STEP 0 /* the address of the step that is running */
#define FINISHER_NUMBER 1
#define FINISHER_ARGS 2
#define FINISHER_FLAGS 8
#define FINISHER_PC 9
#define FINISHER_SP 10
#define FINISHER_SINCE 11 /* for the engine: two words of 32 bits each */
#define FINISHER_UNDO 13  /* for the engine: a last step that must run whatever happens, or 0 */
#define FINISHER_HEADER_WORDS 14

#define STEP_NUMBER 0
#define STEP_ARGS 1
#define STEP_WHOLE 7
#define STEP_BASE 8
#define STEP_SLACK 9
#define STEP_CARRY 10
#define STEP_WORDS 11

#ifndef FINISHER_CODE_SIZE
#define FINISHER_CODE_SIZE 192
#endif

#ifndef __ASSEMBLER__
#include <stdint.h>

/* Each port lays this out in its finisher.S. */
struct abi_finisher {
    uint8_t code[FINISHER_CODE_SIZE];
    uint8_t syscall_at;     /* the offset of its syscall instruction */
    uint8_t flags_register; /* an index into `struct registers` */
};

extern const struct abi_finisher x86_64_finisher, i386_finisher, aarch64_finisher;
#endif
