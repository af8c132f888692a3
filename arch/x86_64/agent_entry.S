/*
 * The agent's entry code. A detour has saved sp in the block at %gs, switched to the hook stack,
 * pushed a descriptor and called here. The pushes below complete a `struct agent_frame`.
 *
 * The labels in the header divide the code into the zones that recover() in hooks.c tells apart.
 */
#include "agent/offsets.h"
#include "arch/x86_64/hook_parts.h"

#define BLOCK(member) %gs:AGENT_BLOCK_##member - BLOCK_REGISTER_BIAS

    .section .header, "ax"
image:
    .long hook - image, gate - image, syscall - image, stop - image
    .long restart - image, own_syscall - image
    .long registers_saved - image, frame_complete - image
    .long quick_hooks - image, quick_entry_saved - quick_entry, quick_entry_complete - quick_entry
    .long counting_labels - image, inline_labels - image

gate:
    mov BLOCK(SAVED_SP), %rsp
syscall:
    syscall
    mov BLOCK(STACK_TOP), %rsp
    lea -16(%rsp), %rsp
hook:
    .irp register, r15, r14, r13, r12, r11, r10, r9, r8
    push %\register
    .endr
    pushq BLOCK(SAVED_SP)
    .irp register, rbp, rdi, rsi, rbx, rcx, rdx, rax
    push %\register
    .endr
registers_saved:
    /* Far cheaper than pushf and popf, and C changes no other flag. */
    lahf
    seto %al
    push %rax
    mov BLOCK(RING), %rax
    pushq AGENT_RING_HEAD(%rax)
frame_complete:
    mov %rsp, %rdi
    mov BLOCK(SELF), %rsi
    call agent_run_hook
    test %al, %al
    jz stop
    mov 8(%rsp), %rax
    add $127, %al
    sahf
    /* C has kept the other registers. */
    mov 16(%rsp), %rax
    mov 24(%rsp), %rdx
    mov 32(%rsp), %rcx
    mov 48(%rsp), %rsi
    mov 56(%rsp), %rdi
    mov 80(%rsp), %r8
    mov 88(%rsp), %r9
    mov 96(%rsp), %r10
    mov 104(%rsp), %r11
    lea 16 + 8 * AGENT_FRAME_REGISTERS(%rsp), %rsp
    ret

/* These two are for the standby, which runs only once the engine has gone. */
restart:
    mov BLOCK(STACK_TOP), %rsp
    lea -32 - 8 * AGENT_FRAME_REGISTERS(%rsp), %rsp
    mov 40(%rsp), %rbx
    mov 64(%rsp), %rbp
    mov 112(%rsp), %r12
    mov 120(%rsp), %r13
    mov 128(%rsp), %r14
    mov 136(%rsp), %r15
    jmp frame_complete
own_syscall:
    syscall
    ret

#include "arch/x86_64/quick_hooks.inc"
#include "arch/x86_64/counting_hooks.inc"
#include "arch/x86_64/inline_hooks.inc"

/* The standby restarts a thread that it finds past here: the C code follows. */
stop:
    int3
    ud2

    .section .note.GNU-stack, "", @progbits
