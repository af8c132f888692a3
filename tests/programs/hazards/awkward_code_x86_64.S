/* Code that leaves no room for a five-byte jump, or that means something else when it is moved. */
#include "assembly.inc"
#include <asm/unistd.h>

/* No padding separates these. */
FUNCTION(one_byte)
    ret
END(one_byte)

FUNCTION(three_bytes)
    mov %edi, %eax
    ret
END(three_bytes)

FUNCTION(loop_at_entry)
    xor %eax, %eax
1:  add %edi, %eax
    dec %edi
    jnz 1b
    ret
END(loop_at_entry)

FUNCTION(branch_at_entry)
    test %edi, %edi
    jz 1f
    mov $7, %edi
1:  lea 1(%rdi), %eax
    ret
END(branch_at_entry)

FUNCTION(call_at_entry)
    call three_bytes
    inc %eax
    ret
END(call_at_entry)

/* The immediate follows the displacement, which is relative to the end of both. */
FUNCTION(pc_relative)
    addl $1000, counter(%rip)
    call one_byte
    mov counter(%rip), %eax
    movl $0, counter(%rip)
    ret
END(pc_relative)

/* Each return site holds the next call. */
FUNCTION(calls_back_to_back)
    lea one_byte(%rip), %rax
    call *%rax
    call *%rax
    call *%rax
    ret
END(calls_back_to_back)

/* With a nonzero argument, a table of addresses leads to just past a return site. */
FUNCTION(jump_past_return_site)
    xor %eax, %eax
    test %edi, %edi
    jz 1f
    jmp *target(%rip)
1:  call one_byte
    inc %eax
past_return_site:
    inc %eax
    inc %eax
    ret
END(jump_past_return_site)

/* Argument 0 makes the syscall; 1 branches to just after it, and 2 to the syscall itself. */
FUNCTION(branch_around_syscall)
    mov $__NR_getegid, %eax
    cmp $1, %edi
    je 2f
    ja 1f
    mov $__NR_getegid, %eax
1:  syscall
2:  mov %edi, %eax
    inc %eax
    ret
END(branch_around_syscall)

.data
counter: .long 0
target: .quad past_return_site
