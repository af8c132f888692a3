/*
 * The finisher of arch/finisher.h. It sets no flag. The way back takes x16 and x17, which
 * the calling convention keeps for veneers.
 */
#include "arch/finisher.h"

#define WORD(index) (8 * (index))
#define PSTATE 33

    .section .rodata
    .balign 4
    .globl aarch64_finisher
aarch64_finisher:
.Lnext_step:
    ldr x8, [sp, #WORD(FINISHER_STEP)]
    ldp x0, x1, [x8, #WORD(STEP_ARGS + 0)]
    ldp x2, x3, [x8, #WORD(STEP_ARGS + 2)]
    ldp x4, x5, [x8, #WORD(STEP_ARGS + 4)]
    ldr x8, [x8, #WORD(STEP_NUMBER)]
.Lsyscall:
    svc #0
    ldr x8, [sp, #WORD(FINISHER_STEP)]
    add x1, x8, #WORD(STEP_WORDS)
    str x1, [sp, #WORD(FINISHER_STEP)]
    ldr x1, [x8, #WORD(STEP_WHOLE)]
    eor x1, x1, x0
    cbz x1, .Lnext_step

    ldr x1, [x8, #WORD(STEP_BASE)]
    tbz x0, #63, .Ladd_base
    cbz x1, .Lreturn
    tbnz x1, #63, .Lreturn
    mov x0, #0
.Ladd_base:
    add x0, x0, x1
.Lreturn:
    ldr x8, [sp, #WORD(FINISHER_NUMBER)]
    ldp x1, x2, [sp, #WORD(FINISHER_ARGS + 1)]
    ldp x3, x4, [sp, #WORD(FINISHER_ARGS + 3)]
    ldr x5, [sp, #WORD(FINISHER_ARGS + 5)]
    ldp x17, x16, [sp, #WORD(FINISHER_PC)]
    mov sp, x16
    ret x17

    .org aarch64_finisher + FINISHER_CODE_SIZE
    .byte .Lsyscall - aarch64_finisher, PSTATE

    .section .note.GNU-stack, "", %progbits
