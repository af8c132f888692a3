/*
 * Templates of the counting hooks, which inline_hooks.c copies into the detours of hot sites. A
 * copy needs no call and no stack, and saves only what it uses, in the frame of any other hook. It
 * does the usual cases of its namesake in counting_hooks.inc, and leaves the rest to that.
 *
 * This is part of agent_entry.S, but never runs there. A template goes on at its end if it has
 * failed, and INLINE_EXIT_SIZE bytes further if it has not. It begins with a `struct hook_labels`
 * for each kind of hook that may destroy the flags, and then for each that keeps them.
 */

/* A place in the frame, of a register by its DWARF number. */
#define FIXED(offset) %gs:AGENT_BLOCK_SIZE - DESCRIPTOR - 8 + offset - BLOCK_REGISTER_BIAS
#define SAVED(number) FIXED(RAX + 8 * number)

#define USES_RAX (1 << 0)
#define USES_R9 (1 << 9)
#define USES_R10_R11 (3 << 10)

/* r11 points to the ring. The level is at r10, and rax is eight times the index before the slot. */
#define INNERMOST(member) AGENT_RING_PATHS + AGENT_PATHS_LEVELS + LEVEL_##member(%r11, %r10)
#define NEW(member) LEVEL_SIZE + AGENT_RING_PATHS + AGENT_PATHS_LEVELS + LEVEL_##member(%r11, %r10)
#define PLACE(member) AGENT_RING_PATHS + AGENT_PATHS_SLOTS + 16 + SLOT_##member(%r11, %rax, 2)

.macro spill saves, is_reload
    .irp pair, "rax, 0", "r9, 9", "r10, 10", "r11, 11"
    spill_one \saves, \is_reload, \pair
    .endr
.endm

.macro spill_one saves, is_reload, register, number
    .if (\saves) >> \number & 1
    .if \is_reload
    mov SAVED(\number), %\register
    .else
    mov %\register, SAVED(\number)
    .endif
    .endif
.endm

.macro begin_inline name, saves
\name:
    spill \saves, 0
\name\()_saved:
    .if (\saves) & SAVES_FLAGS
    lahf
    seto %al
    mov %eax, FIXED(FLAGS)
    .endif
\name\()_complete:
.endm

.macro reload saves
    .if (\saves) & SAVES_FLAGS
    mov FIXED(FLAGS), %eax
    add $127, %al
    sahf
    .endif
    spill \saves, 1
.endm

.macro succeed name, saves
    reload \saves
    {disp32} jmp \name\()_end + INLINE_EXIT_SIZE
\name\()_rest:
.endm

.macro fail name, saves
8:  reload \saves
\name\()_end:
.endm

/* As path_board_find. An outermost call has its home elsewhere, and is seldom found. */
.macro find_place key, if_other
    imul $8 * AGENT_PATH_MULTIPLIER, %r9d, %eax
    add $INLINE_DESCRIPTOR, %eax
    and $8 * (AGENT_PATH_HOMES - 1), %eax
.Lcompare\@:
    cmpl $\key, PLACE(KEY)
    jne \if_other
    cmp PLACE(CALLS_AND_PARENT), %r9w
    jne \if_other
.endm

.macro search_on key, if_found
.Lnext\@:
    cmpl $0, PLACE(KEY)
    je 8f
    add $8, %eax
    cmp $8 * (AGENT_PATH_SLOT_COUNT - 1), %eax
    jae 8f
    cmpl $\key, PLACE(KEY)
    jne .Lnext\@
    cmp PLACE(CALLS_AND_PARENT), %r9w
    jne .Lnext\@
    jmp \if_found
.endm

.macro inline_entry name, saves, is_wrapped
    begin_inline \name, \saves
    mov BLOCK(PATHS_TOP), %r10d
    cmp BLOCK(PATHS_LIMIT), %r10d
    jae 8f
    decw BLOCK(PATHS_PULSE)
    js 8f
    .if \is_wrapped
    cmpq $0, BLOCK(WRAP_FRAME)
    jne 8f
    .endif
    mov BLOCK(RING), %r11
    mov BLOCK(PATHS_CURRENT), %r9d
    lea 8(%rsp), %rax
    cmp INNERMOST(FRAME), %rax
    jae 4f
    mov %rax, NEW(FRAME)
    find_place INLINE_DESCRIPTOR, 6f
1:  .if \is_wrapped
    test %r9d, %r9d
    jz 8f
    .endif
    mov (%rsp), %r9
    .if !\is_wrapped
    cmp PLACE(CALLER), %r9d
    jne 8f
    .endif
    mov %r9, NEW(CALLER)
    lea 8(%rax), %r9d
    shr $3, %r9d
    mov %r9d, NEW(PATH)
    .if \is_wrapped
    mov %rsp, BLOCK(WRAP_FRAME)
    movb $1, BLOCK(WRAP_IS_TIMED)
    .endif
    add $LEVEL_SIZE, %r10d
    mov %r10d, BLOCK(PATHS_TOP)
    addq $1 << 16, PLACE(CALLS_AND_PARENT)
\name\()_finished:
    mov %r9d, BLOCK(PATHS_CURRENT)
    succeed \name, \saves

6:  search_on INLINE_DESCRIPTOR, 1b

    /* A tail call. */
4:  jne 8f
    mov %rax, NEW(FRAME)
    mov (%rsp), %rax
    cmp INNERMOST(CALLER), %rax
    jne 8f
    find_place INLINE_DESCRIPTOR + 1, 7f
    jmp 1b
7:  search_on INLINE_DESCRIPTOR + 1, 1b
    fail \name, \saves
.endm

/* A thread that is not counting has no level. */
.macro inline_return name, saves, is_wrapped
    begin_inline \name, \saves
    mov BLOCK(PATHS_TOP), %r10d
    test %r10d, %r10d
    jz 8f
    mov BLOCK(RING), %r11
    .if \is_wrapped
    movb $0, BLOCK(WRAP_IS_TIMED)
    sub $LEVEL_SIZE, %r10d
    .else
    cmp INNERMOST(FRAME), %rsp
    jb 2f
1:  sub $LEVEL_SIZE, %r10d
    jz 2f
    cmp INNERMOST(FRAME), %rsp
    jae 1b
    .endif
2:  mov %r10d, BLOCK(PATHS_TOP)
\name\()_finished:
    movzwl INNERMOST(PATH), %r10d
    mov %r10d, BLOCK(PATHS_CURRENT)
    succeed \name, \saves
    fail \name, \saves
.endm

/* A wrapper may destroy r10, r11 and the flags. */
.macro for_each_template action
    \action inline_entry, plain_entry, USES_RAX|USES_R9|USES_R10_R11, 0
    \action inline_return, plain_return, USES_R10_R11, 0
    \action inline_entry, wrapped_entry, USES_RAX|USES_R9, 1
    \action inline_return, wrapped_return, 0, 1
    \action inline_entry, careful_entry, SAVES_FLAGS|USES_RAX|USES_R9|USES_R10_R11, 0
    \action inline_return, careful_return, SAVES_FLAGS|USES_RAX|USES_R10_R11, 0
.endm

.macro list_template writer, name, saves, is_wrapped
    labels \name, \saves
.endm

.macro write_template writer, name, saves, is_wrapped
    \writer \name, \saves, \is_wrapped
.endm

inline_labels:
    for_each_template list_template
    for_each_template write_template
