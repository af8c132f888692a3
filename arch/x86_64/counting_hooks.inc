/*
 * The hooks that stand in for the quick ones while a thread counts its calls by path
 * (agent/path_board.h). They write no record and read no clock. What they cannot do, they leave to
 * path_hooks.c.
 *
 * This is part of agent_entry.S, and uses the names of quick_hooks.inc. It begins with a
 * `struct hook_labels` for each hook.
 */

#define RBX 40
#define RSI 48

/* rdx points to the ring. Of `struct path_level`: the one at rcx, and the next. */
#define LEVEL_SIZE 32
#define LEVEL_FRAME 0
#define LEVEL_CALLER 8
#define LEVEL_PATH 16
#define LEVEL(member) AGENT_RING_PATHS + AGENT_PATHS_LEVELS + LEVEL_##member(%rdx, %rcx)
#define NEXT(member) LEVEL_SIZE + AGENT_RING_PATHS + AGENT_PATHS_LEVELS + LEVEL_##member(%rdx, %rcx)

/* Of `struct path_slot`: the one after that whose index is an eighth of rsi. */
#define SLOT_KEY 0
#define SLOT_CALLER 4
#define SLOT_CALLS_AND_PARENT 8
#define SLOT(member) AGENT_RING_PATHS + AGENT_PATHS_SLOTS + 16 + SLOT_##member(%rdx, %rsi, 2)

.macro labels name, saves
    .long \name - image, \name\()_saved - image, \name\()_complete - image
    .long \name\()_finished - image, \name\()_rest - image, \name\()_end - image, \saves
.endm

counting_labels:
    labels count_entry, (SAVES_FIRST(5))
    labels count_return, (SAVES_FIRST(3))
    labels count_wrapped_entry, (SAVES_FIRST(5))
    labels count_wrapped_return, (SAVES_FIRST(3))

/* Leaves the offset of the innermost level in rcx. */
.macro begin_counting name, registers
    .balign 64
\name:
    lea -RESUME(%rsp), %rsp
    mov %rdx, RDX(%rsp)
    mov %rax, RAX(%rsp)
    mov %rcx, RCX(%rsp)
    .if \registers > 3
    mov %rbx, RBX(%rsp)
    mov %rsi, RSI(%rsp)
    .endif
\name\()_saved:
    mov BLOCK(RING), %rdx
    lahf
    seto %al
    mov %rax, FLAGS(%rsp)
\name\()_complete:
    mov BLOCK(PATHS_TOP), %ecx
.endm

/* Takes the innermost path in eax. */
.macro end_counting name, registers
    mov %eax, BLOCK(PATHS_CURRENT)
    .if \registers > 3
    mov RBX(%rsp), %rbx
    mov RSI(%rsp), %rsi
    .endif
    restore
    ret
\name\()_rest:
.endm

/*
 * The call is counted by the last instruction before the label `finished`. If the thread is taken
 * back from just before that, its new level is one that the next attempt finds unwound.
 */
.macro count_entry name, is_wrapped
    begin_counting \name, 5
    cmp BLOCK(PATHS_LIMIT), %ecx
    jae 8f
    decw BLOCK(PATHS_PULSE)
    js 8f
    .if \is_wrapped
    cmpq $0, BLOCK(WRAP_FRAME)
    jne 8f
    .endif
    mov DESCRIPTOR(%rsp), %ebx
    mov BLOCK(SAVED_SP), %rsi
    add $8, %rsi
    mov BLOCK(PATHS_CURRENT), %eax
    cmp LEVEL(FRAME), %rsi
    jae 4f
1:  mov %rsi, NEXT(FRAME)
    mov -8(%rsi), %rsi
    mov %rsi, NEXT(CALLER)
    /* As path_board_find, with the key in ebx and the parent in eax. */
    test %eax, %eax
    jz 10f
    imul $8 * AGENT_PATH_MULTIPLIER, %eax, %esi
11: add %ebx, %esi
    and $8 * (AGENT_PATH_HOMES - 1), %esi
2:  cmp SLOT(KEY), %ebx
    jne 6f
    cmp SLOT(CALLS_AND_PARENT), %ax
    jne 6f
    .if \is_wrapped
    test %eax, %eax
    jz 5f
    .else
    mov NEXT(CALLER), %ebx
    cmp SLOT(CALLER), %ebx
    jne 5f
    .endif
3:  lea 8(%rsi), %eax
    shr $3, %eax
    mov %eax, NEXT(PATH)
    .if \is_wrapped
    mov BLOCK(SAVED_SP), %rbx
    mov %rbx, BLOCK(WRAP_FRAME)
    movb $1, BLOCK(WRAP_IS_TIMED)
    .endif
    add $LEVEL_SIZE, %ecx
    mov %ecx, BLOCK(PATHS_TOP)
    addq $1 << 16, SLOT(CALLS_AND_PARENT)
\name\()_finished:
    end_counting \name, 5

10: imul $8 * AGENT_PATH_MULTIPLIER, %esi, %esi
    jmp 11b

    /* A call with the frame and the caller of the innermost is a tail call. */
4:  jne 8f
    mov -8(%rsi), %rsi
    cmp LEVEL(CALLER), %rsi
    jne 8f
    mov LEVEL(FRAME), %rsi
    or $1, %ebx
    jmp 1b

5:  .if \is_wrapped
    mov NEXT(CALLER), %ebx
    cmp SLOT(CALLER), %ebx
    je 3b
    .else
    test %eax, %eax
    jnz 7f
    .endif
    /* An outermost call from another place is another path. */
    mov SLOT(KEY), %ebx
6:  cmpl $0, SLOT(KEY)
    je 8f
    add $8, %esi
    cmp $8 * (AGENT_PATH_SLOT_COUNT - 1), %esi
    jb 2b

    .if !\is_wrapped
    jmp 8f
    /* An inner one needs only its return to be watched. */
7:  mov NEXT(CALLER), %rbx
    find_return %rbx, %ebx
    mov NEXT(CALLER), %rax
    .irp probe, 0, 1, 2
    cmp 8 * \probe(%rbx), %rax
    je 9f
    .endr
    cmp 24(%rbx), %rax
    jne 8f
9:  mov %eax, SLOT(CALLER)
    jmp 3b
    .endif

8:  mov RBX(%rsp), %rbx
    mov RSI(%rsp), %rsi
    restore
    jmp hook
\name\()_end:
.endm

    count_entry count_entry, 0
    count_entry count_wrapped_entry, 1

/* However the thread came here, any call that began at this stack pointer or below is over. */
    begin_counting count_return, 3
    mov BLOCK(SAVED_SP), %rax
1:  cmp LEVEL(FRAME), %rax
    jb 2f
    sub $LEVEL_SIZE, %ecx
    ja 1b
    xor %ecx, %ecx
2:  mov %ecx, BLOCK(PATHS_TOP)
count_return_finished:
    movzwl LEVEL(PATH), %eax
    end_counting count_return, 3
count_return_end:

/* Only the wrapped call ends. A function that jumped to it ends at its own return site. */
    begin_counting count_wrapped_return, 3
    movb $0, BLOCK(WRAP_IS_TIMED)
    sub $LEVEL_SIZE, %ecx
    jae 1f
    xor %ecx, %ecx
1:  mov %ecx, BLOCK(PATHS_TOP)
count_wrapped_return_finished:
    movzwl LEVEL(PATH), %eax
    end_counting count_wrapped_return, 3
count_wrapped_return_end:
