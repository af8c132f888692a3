/* Loads every register from `before`, runs one instruction, and stores them all in `after`. */
#include "assembly.inc"

.arch armv8-a+sve

#define TO_7 0, 1, 2, 3, 4, 5, 6, 7
#define TO_15 TO_7, 8, 9, 10, 11, 12, 13, 14, 15
#define TO_29 TO_15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29

/* The layout of struct machine. */
.set FLAGS, 30 * 8
.set VECTORS, 32 * 8
.set PREDICATES_FROM_VECTORS, 32 * 256

.macro address register, symbol
    adrp \register, \symbol
    add \register, \register, #:lo12:\symbol
.endm

.macro general instruction, machine
    address x30, \machine
    .irp n, TO_29
    \instruction x\n, [x30, #8 * \n]
    .endr
.endm

.macro fixed instruction, machine
    address x0, \machine + VECTORS
    .irp n, TO_29, 30, 31
    \instruction q\n, [x0, #16 * \n]
    .endr
.endm

.macro scalable instruction, machine
    address x0, \machine + VECTORS
    .irp n, TO_29, 30, 31
    \instruction z\n, [x0, #\n, mul vl]
    .endr
    add x0, x0, #PREDICATES_FROM_VECTORS
    .irp n, TO_15
    \instruction p\n, [x0, #\n, mul vl]
    .endr
.endm

.macro around vectors, instruction:vararg
    ENTER
    general str, callers
    fixed str, callers
    \vectors ldr, before
    address x0, before
    ldp x1, x2, [x0, #FLAGS]
    msr nzcv, x1
    stur x2, [sp, #-8]
    general ldr, before

    \instruction

    general str, after
    mrs x1, nzcv
    ldur x2, [sp, #-8]
    stp x1, x2, [x30, #FLAGS]
    \vectors str, after
    fixed ldr, callers
    general ldr, callers
    LEAVE
.endm

FUNCTION(changes_nothing)
    nop
    ret
END(changes_nothing)

FUNCTION(around_call)
    around fixed, bl changes_nothing
END(around_call)

FUNCTION(around_scalable_call)
    around scalable, bl changes_nothing
END(around_scalable_call)

FUNCTION(around_syscall)
    around fixed, svc #0
END(around_syscall)

.bss
.balign 16
callers: .skip 1024
