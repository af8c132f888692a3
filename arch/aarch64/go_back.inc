/*
 * Going back to the program, for code that runs with no engine: the standby and the finisher.
 *
 * A jump to a far address takes a register, and the program may need every one. So this builds a
 * signal's frame and calls rt_sigreturn, which loads them all.
 *
 * Only x0 to x5 and x8 are free here. x5 points to the program's values of those, and to its sp, pc
 * and flags; each macro is told their offsets. Every other register holds the program's own value.
 */
#include <asm/unistd.h>

#define SET_MASK 2

/* Of the kernel's `struct rt_sigframe`. */
#define FRAME_CONTEXT 128
#define FRAME_STACK_FLAGS 152
#define FRAME_MASK 168
#define FRAME_REGISTERS 312
#define FRAME_RECORDS 592
#define VECTOR_RECORD_MAGIC 0x46508001
#define VECTOR_RECORD_SIZE 528
#define FRAME_NEXT_RECORD (FRAME_RECORDS + VECTOR_RECORD_SIZE)
#define END_RECORD_SIZE 16

.macro system_call name
    mov x8, #\name
    svc #0
.endm

/* Leaves the old mask in x4. It takes the word at sp. */
.macro block_signals
    mov x0, #-1
    str x0, [sp]
    mov x0, #SET_MASK
    mov x1, sp
    mov x2, sp
    mov x3, #8
    system_call __NR_rt_sigprocmask
    ldr x4, [sp]
.endm

/*
 * Moves sp to a frame of this size below x1. The kernel reads no more than that, but it insists that
 * a whole frame would end within the address space, whose size is a large power of two.
 */
.macro place_frame size
    add x2, x1, #4096
    eor x2, x2, x1
    tbz x2, #35, .Lclear_of_top\@
    sub x1, x1, #4096
.Lclear_of_top\@:
    sub x1, x1, #\size
    and sp, x1, #-16
.endm

/* A goroutine's stack has no room for a frame, so an idle alternate stack is used if there is one. */
.macro choose_frame
    sub sp, sp, #32
    block_signals
    str x3, [sp, #16] /* any flags but 0, in case the call fails */
    mov x0, #0
    add x1, sp, #8
    system_call __NR_sigaltstack
    ldp x1, x2, [sp, #8]
    ldr x3, [sp, #24]
    add x1, x1, x3
    cbz w2, .Lchosen\@
    mov x1, sp
.Lchosen\@:
    place_frame (FRAME_NEXT_RECORD+END_RECORD_SIZE)
    str xzr, [sp, #FRAME_NEXT_RECORD]
.endm

/* The frame is at sp, and every signal is blocked. x4 is the mask to go back with. */
.macro return_through_frame x0_at, x8_at, sp_at, pc_at, flags_at
    str x4, [sp, #FRAME_MASK]
    /* The kernel refuses these flags, and so leaves the alternate stack as it is. */
    mov w0, #-1
    str w0, [sp, #FRAME_STACK_FLAGS]

    add x8, sp, #FRAME_REGISTERS
    .irp first, 0, 2, 4
    ldp x0, x1, [x5, #\x0_at + 8 * \first]
    stp x0, x1, [x8, #8 * \first]
    .endr
    ldr x0, [x5, #\x8_at]
    ldr x1, [x5, #\sp_at]
    ldr x2, [x5, #\pc_at]
    ldr x3, [x5, #\flags_at]
    stp x6, x7, [x8, #8 * 6]
    stp x0, x9, [x8, #8 * 8]
    stp x10, x11, [x8, #8 * 10]
    stp x12, x13, [x8, #8 * 12]
    stp x14, x15, [x8, #8 * 14]
    stp x16, x17, [x8, #8 * 16]
    stp x18, x19, [x8, #8 * 18]
    stp x20, x21, [x8, #8 * 20]
    stp x22, x23, [x8, #8 * 22]
    stp x24, x25, [x8, #8 * 24]
    stp x26, x27, [x8, #8 * 26]
    stp x28, x29, [x8, #8 * 28]
    stp x30, x1, [x8, #8 * 30]
    stp x2, x3, [x8, #8 * 32]

    add x8, sp, #FRAME_RECORDS
    mov w0, #VECTOR_RECORD_MAGIC & 0xffff
    movk w0, #VECTOR_RECORD_MAGIC >> 16, lsl #16
    mov w1, #VECTOR_RECORD_SIZE
    stp w0, w1, [x8], #8
    mrs x0, fpsr
    mrs x1, fpcr
    stp w0, w1, [x8], #8
    st1 {v0.2d - v3.2d}, [x8], #64
    st1 {v4.2d - v7.2d}, [x8], #64
    st1 {v8.2d - v11.2d}, [x8], #64
    st1 {v12.2d - v15.2d}, [x8], #64
    st1 {v16.2d - v19.2d}, [x8], #64
    st1 {v20.2d - v23.2d}, [x8], #64
    st1 {v24.2d - v27.2d}, [x8], #64
    st1 {v28.2d - v31.2d}, [x8], #64
    system_call __NR_rt_sigreturn
.endm
