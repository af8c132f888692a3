/*
 * The standby's entry code: see arch/standby.h. A loan here has no bell.
 *
 * Any syscall clears the scalable registers. So for a thread that has them in use, they go into the
 * frame of go_back.inc before the first.
 */
#include "arch/aarch64/go_back.inc"
#include "arch/aarch64/spill.h"
#include "arch/finisher.h"
#include "standby/offsets.h"

#define STUB_SIZE 12
#define SVC 0xd4000001
#define LOAD_SIGRETURN_NUMBER 0xd2801168

/* A thread may be anywhere, even in a detour that has spilled its registers. */
#define SPARED (-SPILL_OFFSET)

/* Where go_back.inc finds the program's registers: in `struct registers`, and on the stack. */
#define HOME_OFFSETS 0, 64, 248, 256, 264
#define HOME_X9 72
#define SAVED_X8 48
#define SAVED_SP 56
#define SAVED_PC 64
#define SAVED_FLAGS 72
#define SAVED_SIZE 80
#define SAVED_OFFSETS 0, SAVED_X8, SAVED_SP, SAVED_PC, SAVED_FLAGS

#define SCALABLE_RECORD_MAGIC 0x53564501
#define SCALABLE_HEADER_SIZE 16
#define SCALABLE_FRAME_SIZE (FRAME_NEXT_RECORD+STANDBY_VECTORS_SIZE+END_RECORD_SIZE)

    .arch armv8-a+sve

.macro load_word register, value
    mov \register, #\value & 0xffff
    movk \register, #\value >> 16, lsl #16
.endm

/*
 * rt_sigreturn makes the kernel forget an interrupted sleep. But a thread that is to go on with one
 * has no use for x0, and so can jump there.
 */
.macro return_if_restarting x0_at, x8_at, sp_at, pc_at, flags_at
    ldr x8, [x5, #\x8_at]
    sub x8, x8, #__NR_restart_syscall
    cbnz x8, .Lgo_on\@
    ldr x0, [x5, #\pc_at]
    ldr w1, [x0]
    load_word w2, SVC
    eor w1, w1, w2
    cbnz w1, .Lgo_on\@
    ldr x8, [x5, #\flags_at]
    msr nzcv, x8
    ldr x8, [x5, #\sp_at]
    ldp x1, x2, [x5, #\x0_at + 8]
    ldp x3, x4, [x5, #\x0_at + 24]
    ldr x5, [x5, #\x0_at + 40]
    mov sp, x8
    mov x8, #__NR_restart_syscall
    ret x0
.Lgo_on\@:
.endm

/* Stores or loads x5, and what else C may change that go_back.inc takes as it finds it. */
.macro kept_registers pair
    \pair x5, x6, [sp, #0]
    \pair x7, x9, [sp, #16]
    \pair x10, x11, [sp, #32]
    \pair x12, x13, [sp, #48]
    \pair x14, x15, [sp, #64]
    \pair x16, x17, [sp, #80]
    \pair x18, x30, [sp, #96]
.endm

.macro call_c function
    sub sp, sp, #112
    kept_registers stp
    adr x0, image
    bl \function
    kept_registers ldp
    add sp, sp, #112
.endm

/* Makes a frame at sp with a record for the scalable registers, and points x0 at their place. */
.macro open_scalable_frame
    mov x1, sp
    place_frame SCALABLE_FRAME_SIZE
    add x0, sp, #FRAME_NEXT_RECORD
    str xzr, [x0, #STANDBY_VECTORS_SIZE]
    load_word w1, SCALABLE_RECORD_MAGIC
    mov w2, #STANDBY_VECTORS_SIZE
    stp w1, w2, [x0], #8
    rdvl x1, #1
    str x1, [x0], #8
.endm

    .section .header, "ax"
image:
    .quad STANDBY_MAGIC
    .long thunks - image, stubs - image, STUB_SIZE, 0
    .long check_in_for_agent - image, 0, held - image, finisher - image
    .long loan - image, loan_called - image, loan_named - image, 0
    .long loan_held - image, loan_home - image, loan_end - image, held_scalable - image

check_in_for_agent:
    b standby_check_in

    .balign 64
finisher:
    .fill FINISHER_CODE_SIZE

/* x7 is left alone: at a syscall's stop the kernel hides it, so `home` may not have it. */
loan:
    svc #0
    ldr x9, loan_home + STANDBY_HOME_BATCH
1:  mov x5, x0
    cbz x9, loan_called
    str x0, [x9, #STANDBY_CALL_RESULT]
    ldr x8, [x9, #STANDBY_CALL_SIZE]!
    tbnz x8, #63, loan_called
    ldp x0, x1, [x9, #STANDBY_CALL_ARGS]
    ldp x2, x3, [x9, #STANDBY_CALL_ARGS + 16]
    ldp x4, x5, [x9, #STANDBY_CALL_ARGS + 32]
    svc #0
    b 1b
loan_called:
    system_call __NR_gettid
loan_named:
    mov x0, #SET_MASK
    adr x1, loan_home
    mov x2, #0
    mov x3, #8
    system_call __NR_rt_sigprocmask
loan_held:
    adr x5, loan_home + STANDBY_HOME_REGISTERS
    ldr x9, [x5, #HOME_X9]
    sub sp, sp, #SPARED
    ldr x0, loan_home + STANDBY_HOME_STANDBY
    cbnz x0, check_in_after_loan
go_home:
    return_if_restarting HOME_OFFSETS
    choose_frame
go_home_through_frame:
    return_through_frame HOME_OFFSETS
    .balign 8
loan_home:
    .fill STANDBY_HOME_REGISTERS + 8 * 34
loan_end:

check_in_after_loan:
    ldr x0, loan_home + STANDBY_HOME_HAS_VECTORS
    cbnz x0, 1f
    call_c standby_check_in
    b go_home
1:  open_scalable_frame
    adr x1, image + STANDBY_CODE_SIZE + SCALABLE_HEADER_SIZE
    mov x2, #STANDBY_VECTORS_SIZE - SCALABLE_HEADER_SIZE
2:  sub x2, x2, #8
    ldr x3, [x1, x2]
    str x3, [x0, x2]
    cbnz x2, 2b
    call_c standby_check_in
    block_signals
    b go_home_through_frame

    .balign STANDBY_THUNK_SIZE
thunks:
    .set index, 0
    .rept STANDBY_THUNK_COUNT
    mov x16, #index
    b on_signal
    .set index, index + 1
    .endr

/* The return address names the stub. */
stubs:
    .rept STANDBY_STUB_COUNT
    svc #0
    str x30, [sp, #-SPARED - 16]!
    bl after_syscall
    .endr

/* The program's x30 has been pushed. This takes it back, and leaves the one that it found in x1. */
.macro save_registers
    sub sp, sp, #SAVED_SIZE
    stp x0, x1, [sp]
    stp x2, x3, [sp, #16]
    stp x4, x5, [sp, #32]
    add x5, sp, #SAVED_SIZE + SPARED + 16
    stp x8, x5, [sp, #SAVED_X8]
    mrs x5, nzcv
    str x5, [sp, #SAVED_FLAGS]
    mov x5, sp
    mov x1, x30
    ldr x30, [sp, #SAVED_SIZE]
.endm

/* x1 is what standby_after_syscall is to be told. */
.macro ask_where_to_go
    ldp x2, x3, [x5]
    ldr x4, [x5, #16]
    call_c standby_after_syscall
    str x0, [x5, #SAVED_PC]
.endm

after_syscall:
    save_registers
    adr x0, stubs + STUB_SIZE
    sub x1, x1, x0
    mov x0, #STUB_SIZE
    udiv x1, x1, x0
    b 1f
held:
    str x30, [sp, #-SPARED - 16]!
    save_registers
    mov x1, #STANDBY_HELD
1:  ask_where_to_go
    return_if_restarting SAVED_OFFSETS
    choose_frame
go_on_through_frame:
    return_through_frame SAVED_OFFSETS

held_scalable:
    str x30, [sp, #-SPARED - 16]!
    save_registers
    open_scalable_frame
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, \
        24, 25, 26, 27, 28, 29, 30, 31
    str z\n, [x0, #\n, mul vl]
    .endr
    addvl x0, x0, #16
    addvl x0, x0, #16
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    str p\n, [x0, #\n, mul vl]
    .endr
    rdffr p0.b
    str p0, [x0, #16, mul vl]
    mov x1, #STANDBY_HELD
    ask_where_to_go
    block_signals
    b go_on_through_frame

/*
 * The kernel makes a handler return to a trampoline, and puts the frame at sp whether or not it
 * passes its parts as arguments. A program that chains to a thunk does neither.
 */
on_signal:
    mov x3, sp
    add x4, sp, #FRAME_CONTEXT
    ldr w9, [x30]
    load_word w10, LOAD_SIGRETURN_NUMBER
    cmp w9, w10
    csel x4, x4, xzr, eq
    stp x29, x30, [sp, #-48]!
    stp x0, x1, [sp, #16]
    stp x2, xzr, [sp, #32]
    add x5, sp, #40
    mov w2, w0
    mov x1, x16
    adr x0, image
    bl standby_on_signal
    mov x16, x0
    ldp x2, x3, [sp, #32]
    ldp x0, x1, [sp, #16]
    ldp x29, x30, [sp], #48
    cbz x16, 1f
    cbnz x3, on_other_stack
    br x16
1:  ret

on_other_stack:
    sub x3, x3, #SPARED + 16
    and x3, x3, #-16
    mov x4, sp
    stp x4, x30, [x3]
    mov sp, x3
    blr x16
    ldp x4, x30, [sp]
    mov sp, x4
    ret

    .section .note.GNU-stack, "", %progbits
