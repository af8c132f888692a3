/*
 * The agent's entry code. A detour has spilled some registers (spill.h), put a descriptor in x15
 * and called here. Until the frame is complete, only those registers change, and no flag does.
 *
 * The thread finds its block by its thread pointer. A program may change that unseen, even to
 * another thread's, so the block is also locked. A thread that gets none goes to `stop`.
 *
 * The labels in the header divide the code into the zones that hooks.c tells apart.
 */
#include "agent/offsets.h"
#include "arch/aarch64/spill.h"

/* Of `struct agent_frame`. */
#define VALUE(number) (16 + 8 * (number))
#define RESUME VALUE(AGENT_FRAME_REGISTERS)
#define FRAME_SIZE (RESUME + 16)

/* Stores or loads the registers that C may change and that are not spilled. */
.macro scratch_registers pair, single, frame
    \pair x0, x1, [\frame, #VALUE(0)]
    \pair x2, x3, [\frame, #VALUE(2)]
    \pair x4, x5, [\frame, #VALUE(4)]
    \pair x6, x7, [\frame, #VALUE(6)]
    \pair x8, x9, [\frame, #VALUE(8)]
    \pair x10, x11, [\frame, #VALUE(10)]
    \single x12, [\frame, #VALUE(12)]
    \pair x18, x19, [\frame, #VALUE(18)]
.endm

/* The same for those that C keeps. */
.macro callers_registers pair, frame
    \pair x20, x21, [\frame, #VALUE(20)]
    \pair x22, x23, [\frame, #VALUE(22)]
    \pair x24, x25, [\frame, #VALUE(24)]
    \pair x26, x27, [\frame, #VALUE(26)]
    \pair x28, x29, [\frame, #VALUE(28)]
.endm

    .section .header, "ax"
image:
    .long hook - image, 0, syscall - image, stop - image
    .long restart - image, 0
    .long locking - image, frame_complete - image, frame_left - image, unlocked - image, 0, 0, 0

multiplier:
    .quad AGENT_HASH_MULTIPLIER
syscall:
    svc #0
hook:
    mrs x14, tpidr_el0
    ldr x17, multiplier
    mul x17, x14, x17
    lsr x17, x17, #64 - AGENT_THREAD_TABLE_BITS
    adr x13, agent_tables + AGENT_TABLES_THREADS
    add x13, x13, x17, lsl #3
    .rept AGENT_THREAD_TABLE_PROBES
    ldr x16, [x13], #8
    cbz x16, 1f
    ldr x17, [x16, #AGENT_BLOCK_THREAD_POINTER]
    eor x17, x17, x14
    cbz x17, found
1:
    .endr
    /* With the engine gone there may be nothing left to take a trap. */
no_block:
    adr x17, agent_tables + AGENT_TABLES_ABANDONED
    ldrb w17, [x17]
    cbz w17, stop
    ret

found:
    add x13, x16, #AGENT_BLOCK_LOCK
2:  ldaxr x17, [x13]
    cbnz x17, no_block
    stxr w17, x16, [x13]
locking:
    cbnz w17, 2b

    ldr x14, [x16, #AGENT_BLOCK_STACK_TOP]
    sub x14, x14, #FRAME_SIZE
    scratch_registers stp, str, x14
    callers_registers stp, x14
    stp x30, x15, [x14, #RESUME]
    ldp x13, x17, [sp, #SPILL_OFFSET]
    stp x13, x17, [x14, #VALUE(13)]
    ldp x13, x17, [sp, #SPILL_OFFSET + 16]
    stp x13, x17, [x14, #VALUE(15)]
    ldp x13, x17, [sp, #SPILL_OFFSET + 32]
    str x13, [x14, #VALUE(17)]
    mov x13, sp
    stp x17, x13, [x14, #VALUE(30)]
    ldr x13, [x16, #AGENT_BLOCK_RING]
    ldr x13, [x13, #AGENT_RING_HEAD]
    mrs x17, nzcv
    stp x13, x17, [x14]
    mov sp, x14
frame_complete:
    mov x0, sp
    mov x1, x16
    bl agent_run_hook
    and w15, w0, #0xff
    ldr x17, [sp, #8]
    msr nzcv, x17
    scratch_registers ldp, ldr, sp
    ldr x30, [sp, #RESUME]
    add x16, sp, #FRAME_SIZE
    sub x16, x16, #AGENT_BLOCK_SIZE
    add x13, x16, #AGENT_BLOCK_LOCK
    ldr x17, [sp, #VALUE(31)]
    mov sp, x17
frame_left:
    stlr xzr, [x13]
unlocked:
    cbz w15, stop
    ret

/* For the standby. A block begins at a page, and holds its own address. */
restart:
    mov x16, sp
    and x16, x16, #-4096
3:  ldr x17, [x16, #AGENT_BLOCK_SELF]
    sub x17, x17, x16
    cbz x17, 4f
    sub x16, x16, #4096
    b 3b
4:  ldr x14, [x16, #AGENT_BLOCK_STACK_TOP]
    sub sp, x14, #FRAME_SIZE
    callers_registers ldp, sp
    b frame_complete

/* The standby restarts a thread that it finds past here: the C code follows. */
stop:
    brk #0

    .section .note.GNU-stack, "", %progbits
