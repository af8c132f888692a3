/* The finisher of arch/finisher.h. It changes rcx and r11, as any syscall does. */
#include "arch/finisher.h"

#include <sys/reg.h>

#define WORD(index) (8 * (index))

    .section .rodata
    .globl x86_64_finisher
x86_64_finisher:
.Lnext_step:
    mov WORD(FINISHER_STEP)(%rsp), %rcx
    mov WORD(STEP_NUMBER)(%rcx), %rax
    mov WORD(STEP_ARGS + 0)(%rcx), %rdi
    mov WORD(STEP_ARGS + 1)(%rcx), %rsi
    mov WORD(STEP_ARGS + 2)(%rcx), %rdx
    mov WORD(STEP_ARGS + 3)(%rcx), %r10
    mov WORD(STEP_ARGS + 4)(%rcx), %r8
    mov WORD(STEP_ARGS + 5)(%rcx), %r9
.Lsyscall:
    syscall
    mov WORD(FINISHER_STEP)(%rsp), %rcx
    addq $WORD(STEP_WORDS), WORD(FINISHER_STEP)(%rsp)
    mov %rax, %rdx
    sub WORD(STEP_WHOLE)(%rcx), %rdx
    cmp WORD(STEP_SLACK)(%rcx), %rdx
    ja .Llast_step
    and WORD(STEP_CARRY)(%rcx), %rax
    add %rax, WORD(STEP_WORDS + STEP_BASE)(%rcx)
    jmp .Lnext_step

.Llast_step:
    mov WORD(STEP_BASE)(%rcx), %rcx
    test %rax, %rax
    jns .Ladd_base
    test %rcx, %rcx
    jle .Lreturn
    xor %eax, %eax
.Ladd_base:
    add %rcx, %rax
.Lreturn:
    add $WORD(FINISHER_ARGS), %rsp
    pop %rdi
    pop %rsi
    pop %rdx
    pop %r10
    pop %r8
    pop %r9
    popf
    pop %rcx
    mov (%rsp), %rsp
    jmp *%rcx

    .org x86_64_finisher + FINISHER_CODE_SIZE
    .byte .Lsyscall - x86_64_finisher, EFLAGS

    .section .note.GNU-stack, "", %progbits
