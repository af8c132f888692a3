/* The standby's entry code: see arch/standby.h. */
#include "arch/finisher.h"
#include "standby/offsets.h"

#include <asm/unistd.h>

#define STUB_SIZE 12
#define SET_MASK 2

/* The engine's `struct registers` is laid out for x86-64. These go with `find_home`. */
#define HOME(offset) (offset)(%ebp)
#define HOME_REGISTER(index) HOME(STANDBY_HOME_REGISTERS + 8 * index)
#define EBP 4
#define EBX 5
#define EAX 10
#define ECX 11
#define EDX 12
#define ESI 13
#define EDI 14
#define EIP 16
#define EFLAGS 18
#define ESP 19

/* From the stack pointer at a handler's entry. */
#define OLD_SIGCONTEXT 8
#define UCONTEXT 144
#define SIGCONTEXT (UCONTEXT + 20)

.macro long_jump target
    .byte 0xe9
    .long \target - . - 4
.endm

.macro address_of label, register
    call 9f
9:  pop \register
    lea \label - 9b(\register), \register
.endm

.macro find_home
    address_of loan_home, %ebp
.endm

    .section .header, "ax"
image:
    .quad STANDBY_MAGIC
    .long thunks - image, stubs - image, STUB_SIZE, syscall_and_return - image
    .long standby_check_in - image, 0, held - image, finisher - image
    .long loan - image, loan_called - image, loan_named - image, loan_rung - image
    .long loan_held - image, loan_home - image, loan_end - image, 0

syscall_and_return:
    int $0x80
    ret

    .globl standby_syscall
    .hidden standby_syscall
standby_syscall:
    push %ebx
    push %esi
    push %edi
    mov 16(%esp), %eax
    mov 20(%esp), %edi
    mov (%edi), %ebx
    mov 4(%edi), %ecx
    mov 8(%edi), %edx
    mov 12(%edi), %esi
    mov 16(%edi), %edi
    int $0x80
    pop %edi
    pop %esi
    pop %ebx
    ret

    .balign 64
finisher:
    .fill FINISHER_CODE_SIZE

loan:
    int $0x80
    find_home
    mov HOME(STANDBY_HOME_BATCH), %ebp
1:  mov %eax, %esi
    test %ebp, %ebp
    jz loan_called
    /* No address or count reaches the top page, so only an error has its sign extended. */
    cmp $-4096, %eax
    sbb %edx, %edx
    not %edx
    mov %eax, STANDBY_CALL_RESULT(%ebp)
    mov %edx, STANDBY_CALL_RESULT + 4(%ebp)
    add $STANDBY_CALL_SIZE, %ebp
    mov (%ebp), %eax
    test %eax, %eax
    js loan_called
    push %ebp
    mov STANDBY_CALL_ARGS(%ebp), %ebx
    mov STANDBY_CALL_ARGS + 8(%ebp), %ecx
    mov STANDBY_CALL_ARGS + 16(%ebp), %edx
    mov STANDBY_CALL_ARGS + 24(%ebp), %esi
    mov STANDBY_CALL_ARGS + 32(%ebp), %edi
    mov STANDBY_CALL_ARGS + 40(%ebp), %ebp
    int $0x80
    pop %ebp
    jmp 1b
loan_called:
    mov $__NR_gettid, %eax
    int $0x80
loan_named:
    find_home
    mov %eax, %ebx
    mov HOME(STANDBY_HOME_BELL), %ecx
    jecxz 1f
    mov $__NR_tkill, %eax
    int $0x80
loan_rung:
    test %eax, %eax
    jz 1f
    int3
1:  mov $__NR_rt_sigprocmask, %eax
    mov $SET_MASK, %ebx
    mov %ebp, %ecx
    xor %edx, %edx
    mov $8, %esi
    int $0x80
loan_held:
    find_home
    mov HOME(STANDBY_HOME_STANDBY), %eax
    test %eax, %eax
    jz 1f
    sub $16, %esp
    and $-16, %esp
    mov %eax, (%esp)
    cld
    call *HOME(STANDBY_HOME_CHECK_IN)
1:  mov HOME_REGISTER(ESP), %esp
    push HOME_REGISTER(EIP)
    push HOME_REGISTER(EFLAGS)
    mov HOME_REGISTER(EAX), %eax
    mov HOME_REGISTER(EBX), %ebx
    mov HOME_REGISTER(ECX), %ecx
    mov HOME_REGISTER(EDX), %edx
    mov HOME_REGISTER(ESI), %esi
    mov HOME_REGISTER(EDI), %edi
    mov HOME_REGISTER(EBP), %ebp
    popf
    ret
    .balign 8
loan_home:
    .fill STANDBY_HOME_REGISTERS + 8 * (ESP + 1)
loan_end:

thunks:
    .set index, 0
    .rept STANDBY_THUNK_COUNT
    .byte 0x6a, index /* push */
    long_jump on_signal
    nop
    .set index, index + 1
    .endr

stubs:
    .set index, 0
    .rept STANDBY_STUB_COUNT
    int $0x80
    .byte 0x68 /* push */
    .long index
    long_jump after_syscall
    .set index, index + 1
    .endr

/* Each of these puts where to go on in place of the number that was pushed. */
held:
    push $STANDBY_HELD
after_syscall:
    pushf
    pusha
    mov %esp, %ebp
    and $-16, %esp
    sub $12, %esp
    cld
    push %edx
    push %ecx
    push %eax
    push 36(%ebp)
    address_of image, %eax
    push %eax
    call standby_after_syscall
    mov %eax, 36(%ebp)
    mov %ebp, %esp
    popa
    popf
    ret

/* The kernel also passes the signal, its siginfo and its context in eax, edx and ecx. */
on_signal:
    pusha
    mov %esp, %ebp
    lea 36 + SIGCONTEXT(%ebp), %esi
    lea 36 + UCONTEXT(%ebp), %ebx
    cmp %ebx, %ecx
    je 1f
    lea 36 + OLD_SIGCONTEXT + 1(%ebp), %esi
    sub 40(%ebp), %eax
    or %ecx, %eax
    or %edx, %eax
    jz 1f
    xor %esi, %esi
1:  and $-16, %esp
    sub $8, %esp
    push %esp
    push %esi
    push %edx
    push 40(%ebp)
    push 32(%ebp)
    address_of image, %eax
    push %eax
    call standby_on_signal
    mov %ebp, %esp
    mov %eax, 32(%esp)
    test %eax, %eax
    popa
    jnz 1f
    add $4, %esp
1:  ret

    .section .note.GNU-stack, "", @progbits
