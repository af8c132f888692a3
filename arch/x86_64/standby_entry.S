/* The standby's entry code: see arch/standby.h. */
#include "arch/finisher.h"
#include "standby/offsets.h"

#include <asm/unistd.h>
#include <sys/reg.h>

#define RED_ZONE 128
#define STUB_SIZE 9
#define SET_MASK 2
#define HOME(index) loan_home + STANDBY_HOME_REGISTERS + 8 * index(%rip)

/* Always five bytes, so that the entries of a table have one size. */
.macro long_jump target
    .byte 0xe9
    .long \target - . - 4
.endm

    .section .header, "ax"
image:
    .quad STANDBY_MAGIC
    .long thunks - image, stubs - image, STUB_SIZE, syscall_and_return - image
    .long standby_check_in - image, farewell - image, held - image, finisher - image
    .long loan - image, loan_called - image, loan_named - image, loan_rung - image
    .long loan_held - image, loan_home - image, loan_end - image, 0

syscall_and_return:
    syscall
    ret

    .balign 64
finisher:
    .fill FINISHER_CODE_SIZE

loan:
    syscall
    mov loan_home + STANDBY_HOME_BATCH(%rip), %rbx
1:  mov %rax, %r12
    test %rbx, %rbx
    jz loan_called
    mov %rax, STANDBY_CALL_RESULT(%rbx)
    add $STANDBY_CALL_SIZE, %rbx
    mov (%rbx), %rax
    test %rax, %rax
    js loan_called
    mov STANDBY_CALL_ARGS(%rbx), %rdi
    mov STANDBY_CALL_ARGS + 8(%rbx), %rsi
    mov STANDBY_CALL_ARGS + 16(%rbx), %rdx
    mov STANDBY_CALL_ARGS + 24(%rbx), %r10
    mov STANDBY_CALL_ARGS + 32(%rbx), %r8
    mov STANDBY_CALL_ARGS + 40(%rbx), %r9
    syscall
    jmp 1b
loan_called:
    mov $__NR_gettid, %eax
    syscall
loan_named:
    mov %eax, %edi
    mov loan_home + STANDBY_HOME_BELL(%rip), %esi
    test %esi, %esi
    jz 1f
    mov $__NR_tkill, %eax
    syscall
loan_rung:
    test %eax, %eax
    jz 1f
    int3
1:  mov $__NR_rt_sigprocmask, %eax
    mov $SET_MASK, %edi
    lea loan_home(%rip), %rsi
    xor %edx, %edx
    mov $8, %r10d
    syscall
loan_held:
    mov loan_home + STANDBY_HOME_STANDBY(%rip), %rdi
    test %rdi, %rdi
    jz 1f
    mov %rsp, %rbx
    lea -RED_ZONE - 8(%rsp), %rsp
    and $-16, %rsp
    pushf
    pushf
    cld
    call *loan_home + STANDBY_HOME_CHECK_IN(%rip)
    popf
    mov %rbx, %rsp
1:  /* popf would need a stack. The addition sets the overflow flag, and sahf the rest. */
    mov HOME(EFLAGS), %eax
    bt $11, %eax
    setc %dl
    mov %al, %ah
    add $127, %dl
    sahf
    mov HOME(RAX), %rax
    mov HOME(RBX), %rbx
    mov HOME(RCX), %rcx
    mov HOME(RDX), %rdx
    mov HOME(RSI), %rsi
    mov HOME(RDI), %rdi
    mov HOME(R8), %r8
    mov HOME(R9), %r9
    mov HOME(R10), %r10
    mov HOME(R11), %r11
    mov HOME(R12), %r12
    jmp *HOME(RIP)
    .balign 8
loan_home:
    .fill STANDBY_HOME_REGISTERS + 8 * (EFLAGS + 1)
loan_end:

    .balign STANDBY_THUNK_SIZE
thunks:
    .set index, 0
    .rept STANDBY_THUNK_COUNT
    mov $index, %r11b
    long_jump on_signal
    .set index, index + 1
    .endr

/* A syscall destroys rcx, so it is free to name the stub. */
stubs:
    .set index, 0
    .rept STANDBY_STUB_COUNT
    syscall
    mov $index, %cl
    long_jump after_syscall
    .set index, index + 1
    .endr

/* Each of these pushes what standby_after_syscall is to be told, and returns through that word. */
held:
    lea -RED_ZONE(%rsp), %rsp
    push $STANDBY_HELD
    jmp 2f
farewell:
    mov %r11, %rcx
    jmp 1f
after_syscall:
    movzbl %cl, %ecx
1:  lea -RED_ZONE(%rsp), %rsp
    push %rcx
2:  pushf
    .irp register, rcx, rax, rdx, rsi, rdi, r8, r9, r10, r11, rbp
    push %\register
    .endr
    mov %rsp, %rbp
    and $-16, %rsp
    cld
    mov %rdx, %r8
    mov %rsi, %rcx
    mov %rax, %rdx
    mov 88(%rbp), %rsi
    lea image(%rip), %rdi
    call standby_after_syscall
    cmpq $STANDBY_HELD, 88(%rbp)
    je 3f
    mov %rax, 72(%rbp) /* rcx, as a syscall leaves it */
3:  mov %rax, 88(%rbp)
    mov %rbp, %rsp
    .irp register, rbp, r11, r10, r9, r8, rdi, rsi, rdx, rax, rcx
    pop %\register
    .endr
    popf
    ret $RED_ZONE

/* The kernel puts the context just above the return address; a program that chains does not. */
on_signal:
    lea 8(%rsp), %r8
    cmp %rdx, %r8
    je 1f
    xor %r8d, %r8d
1:  push %rdi
    push %rsi
    push %rdx
    push %r8
    push $0
    mov %rsp, %r9
    mov %rsi, %rcx
    mov %edi, %edx
    movzbl %r11b, %esi
    lea image(%rip), %rdi
    call standby_on_signal
    mov %rax, %r11
    pop %rcx
    pop %r8
    pop %rdx
    pop %rsi
    pop %rdi
    xor %eax, %eax
    test %r11, %r11
    jz no_handler
    test %rcx, %rcx
    jnz on_other_stack
    jmp *%r11

on_other_stack:
    mov %rsp, %rbx
    lea -RED_ZONE(%rcx), %rsp
    and $-16, %rsp
    call *%r11
    mov %rbx, %rsp
    ret

/* An action that the program never set has no restorer. */
no_handler:
    test %r8, %r8
    jz 1f
    mov %r8, %rsp
    mov $__NR_rt_sigreturn, %eax
    syscall
1:  ret

    .section .note.GNU-stack, "", @progbits
