/* Loads every register from `before`, runs one instruction, and stores them all in `after`. */
#include "assembly.inc"

#define GENERAL rax, rcx, r11, rbx, rdx, rsi, rdi, rbp, r8, r9, r10, r12, r13, r14, r15

/* The layout of struct machine. */
.set FLAGS, 15 * 8
.set RED_ZONE, 16 * 8
.set RED_ZONE_WORDS, 15
.set VECTORS, 32 * 8

.macro vectors instruction, area
    mov vector_parts(%rip), %eax
    xor %edx, %edx
    \instruction \area(%rip)
.endm

.macro around instruction:vararg
    .irp name, rbx, rbp, r12, r13, r14, r15
    push %\name
    .endr
    vectors xsave, callers_vectors
    vectors xrstor, before + VECTORS
    lea before + RED_ZONE(%rip), %rsi
    lea -128(%rsp), %rdi
    mov $RED_ZONE_WORDS, %ecx
    rep movsq
    push before + FLAGS(%rip)
    popf
    .set offset, 0
    .irp name, GENERAL
    mov before + offset(%rip), %\name
    .set offset, offset + 8
    .endr

    \instruction

    .set offset, 0
    .irp name, GENERAL
    mov %\name, after + offset(%rip)
    .set offset, offset + 8
    .endr
    pushf
    pop after + FLAGS(%rip)
    cld
    lea -128(%rsp), %rsi
    lea after + RED_ZONE(%rip), %rdi
    mov $RED_ZONE_WORDS, %ecx
    rep movsq
    vectors xsave, after + VECTORS
    vectors xrstor, callers_vectors
    .irp name, r15, r14, r13, r12, rbp, rbx
    pop %\name
    .endr
    ret
.endm

FUNCTION(changes_nothing)
    nopl 0x100(%rax)
    ret
END(changes_nothing)

FUNCTION(around_call)
    around call changes_nothing
END(around_call)

FUNCTION(around_syscall)
    around syscall
END(around_syscall)

.bss
.balign 64
callers_vectors: .skip 1024
