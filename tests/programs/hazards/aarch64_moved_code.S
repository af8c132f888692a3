#include "assembly.inc"

.arch armv8.3-a

#define BEGINS_WITH(name, ...) FUNCTION(name); __VA_ARGS__; ret; END(name)

BEGINS_WITH(begins_with_adr, adr x0, literal)
BEGINS_WITH(loads_word, ldr w0, literal)
BEGINS_WITH(loads_doubleword, ldr x0, literal)
BEGINS_WITH(loads_signed_word, ldrsw x0, literal)
BEGINS_WITH(loads_float, ldr s0, literal)
BEGINS_WITH(loads_double, ldr d0, literal)
BEGINS_WITH(loads_quad, ldr q0, literal)
BEGINS_WITH(prefetches, prfm pldl1keep, literal)
BEGINS_WITH(adds_one, add w0, w0, #1)
BEGINS_WITH(branches_away, b adds_one)

FUNCTION(tests_bit)
    tbnz x0, #40, 1f
    mov w0, #0
    ret
1:  mov w0, #1
    ret
END(tests_bit)

/* The flags must outlast the hooks between these two. */
FUNCTION(compares_first)
    cmp w0, w1
    b takes_flags
END(compares_first)

FUNCTION(takes_flags)
    b.lt 1f
    mov w0, #0
    ret
1:  mov w0, #1
    ret
END(takes_flags)

/* The second call lies at the return site of the first. */
FUNCTION(calls_signed_pointer)
    ENTER
    adr x1, adds_one
    mov x2, #1234
    pacia x1, x2
    blraa x1, x2
    blraa x1, x2
    LEAVE
END(calls_signed_pointer)

/* Each loops back to its entry from inside an exclusive sequence. */
FUNCTION(takes_lock)
    ldaxr w1, [x0]
    cbnz w1, takes_lock
    mov w2, #1
    stxr w1, w2, [x0]
    cbnz w1, takes_lock
    ret
END(takes_lock)

FUNCTION(takes_lock_later)
    mov w2, #1
    ldaxr w1, [x0]
    cbnz w1, takes_lock_later
    stxr w1, w2, [x0]
    cbnz w1, takes_lock_later
    ret
END(takes_lock_later)

.balign 16
.globl literal
literal: .quad 0x4045678987654321, 0x4001020304050607
