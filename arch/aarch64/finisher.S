/* The finisher of arch/finisher.h. */
#include "arch/aarch64/go_back.inc"
#include "arch/finisher.h"

#define WORD(index) (8*(index))
#define PSTATE 33

    .section .rodata
    .balign 4
    .globl aarch64_finisher
aarch64_finisher:
/* x8 points to the step that is next, x0 is the last one's result, and x3 its STEP_CARRY: 0 or -1. */
.Lnext_step:
    ldr x1, [x8, #WORD(STEP_BASE)]
    msub x1, x0, x3, x1
    str x1, [x8, #WORD(STEP_BASE)]
    ldp x0, x1, [x8, #WORD(STEP_ARGS + 0)]
    ldp x2, x3, [x8, #WORD(STEP_ARGS + 2)]
    ldp x4, x5, [x8, #WORD(STEP_ARGS + 4)]
    ldr x8, [x8, #WORD(STEP_NUMBER)]
.Lsyscall:
    svc #0
    ldr x8, [sp, #WORD(FINISHER_STEP)]
    ldp x4, x1, [x8, #WORD(STEP_WHOLE)] /* and STEP_BASE */
    ldp x2, x3, [x8, #WORD(STEP_SLACK)] /* and STEP_CARRY */
    add x8, x8, #WORD(STEP_WORDS)
    str x8, [sp, #WORD(FINISHER_STEP)]
    sub x4, x0, x4
    cmp x4, x2
    b.ls .Lnext_step

    tbz x0, #63, .Ladd_base
    cbz x1, .Lreturn
    tbnz x1, #63, .Lreturn
    mov x0, #0
.Ladd_base:
    add x0, x0, x1
.Lreturn:
    str x0, [sp, #WORD(FINISHER_ARGS)]
    mov x5, sp
    choose_frame
    return_through_frame WORD(FINISHER_ARGS), WORD(FINISHER_NUMBER), WORD(FINISHER_SP), \
        WORD(FINISHER_PC), WORD(FINISHER_FLAGS)

    .org aarch64_finisher + FINISHER_CODE_SIZE
    .byte .Lsyscall - aarch64_finisher, PSTATE

    .section .note.GNU-stack, "", %progbits
