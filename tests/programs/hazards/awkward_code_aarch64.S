/* The twins of awkward_code_x86_64.S: tiny functions, and code that depends on where it lies. */
#include "assembly.inc"
#include <asm/unistd.h>

FUNCTION(one_byte)
    ret
END(one_byte)

FUNCTION(three_bytes)
    mov w0, w0
    ret
END(three_bytes)

/* Adds up its count in the upper half of x0. */
FUNCTION(loop_at_entry)
    add x0, x0, x0, lsl #32
    sub x0, x0, #1
    cbnz w0, loop_at_entry
    lsr x0, x0, #32
    ret
END(loop_at_entry)

FUNCTION(branch_at_entry)
    cbz w0, 1f
    mov w0, #7
1:  add w0, w0, #1
    ret
END(branch_at_entry)

/* It keeps its return address in a register, and so has the same frame as its callee. */
FUNCTION(call_at_entry)
    mov x15, x30
    bl three_bytes
    add w0, w0, #1
    ret x15
END(call_at_entry)

FUNCTION(pc_relative)
    adrp x1, thousand
    ENTER
    bl one_byte
    ldr w0, [x1, #:lo12:thousand]
    LEAVE
END(pc_relative)

/* Each return site holds the next call. */
FUNCTION(calls_back_to_back)
    ENTER
    adr x1, one_byte
    blr x1
    blr x1
    bl one_byte
    LEAVE
END(calls_back_to_back)

FUNCTION(jump_past_return_site)
    ENTER
    mov w1, w0
    mov w0, #0
    cbz w1, 1f
    adr x1, 2f
    br x1
1:  bl one_byte
    add w0, w0, #1
2:  add w0, w0, #2
    LEAVE
END(jump_past_return_site)

/* Argument 0 makes the syscall; 1 branches to just after it, and 2 to the syscall itself. */
FUNCTION(branch_around_syscall)
    mov w1, w0
    mov x8, #__NR_getegid
    cmp w1, #1
    b.eq 2f
    b.hi 1f
    mov x8, #__NR_getegid
1:  svc #0
2:  add w0, w1, #1
    ret
END(branch_around_syscall)

.data
.balign 4
thousand: .long 1000
