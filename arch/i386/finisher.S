/* The finisher of arch/finisher.h. */
#include "arch/finisher.h"

#include <sys/reg.h>

#define WORD(index) (4 * (index))

    .section .rodata
    .code32
    .globl i386_finisher
i386_finisher:
.Lnext_step:
    mov WORD(FINISHER_STEP)(%esp), %eax
    mov WORD(STEP_ARGS + 0)(%eax), %ebx
    mov WORD(STEP_ARGS + 1)(%eax), %ecx
    mov WORD(STEP_ARGS + 2)(%eax), %edx
    mov WORD(STEP_ARGS + 3)(%eax), %esi
    mov WORD(STEP_ARGS + 4)(%eax), %edi
    mov WORD(STEP_ARGS + 5)(%eax), %ebp
    mov WORD(STEP_NUMBER)(%eax), %eax
.Lsyscall:
    int $0x80
    mov WORD(FINISHER_STEP)(%esp), %ecx
    addl $WORD(STEP_WORDS), WORD(FINISHER_STEP)(%esp)
    mov %eax, %edx
    sub WORD(STEP_WHOLE)(%ecx), %edx
    cmp WORD(STEP_SLACK)(%ecx), %edx
    ja .Llast_step
    and WORD(STEP_CARRY)(%ecx), %eax
    add %eax, WORD(STEP_WORDS + STEP_BASE)(%ecx)
    jmp .Lnext_step

.Llast_step:
    mov WORD(STEP_BASE)(%ecx), %ecx
    test %eax, %eax
    jns .Ladd_base
    test %ecx, %ecx
    jle .Lreturn
    xor %eax, %eax
.Ladd_base:
    add %ecx, %eax
.Lreturn:
    /* No register is spare, so the pc goes onto the program's stack, for a ret. */
    subl $4, WORD(FINISHER_SP)(%esp)
    mov WORD(FINISHER_SP)(%esp), %ebx
    mov WORD(FINISHER_PC)(%esp), %ecx
    mov %ecx, (%ebx)
    add $WORD(FINISHER_ARGS), %esp
    pop %ebx
    pop %ecx
    pop %edx
    pop %esi
    pop %edi
    pop %ebp
    popf
    mov 4(%esp), %esp
    ret

    .org i386_finisher + FINISHER_CODE_SIZE
    .byte .Lsyscall - i386_finisher, EFLAGS

    .section .note.GNU-stack, "", %progbits
