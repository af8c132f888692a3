/*
 * Hooks for calls of which only the times are wanted. Each does the usual case of its namesake in
 * call_hooks.c with three registers, and leaves any other case to that one.
 *
 * This is part of agent_entry.S. They are entered as its `hook` is, and fill in the same frame as far as they need to.
 * Each takes QUICK_HOOK_SIZE bytes and begins alike, so recover() in hooks.c needs two labels.
 */

/* Of `struct agent_frame`. */
#define HEAD 0
#define FLAGS 8
#define RAX 16
#define RDX 24
#define RCX 32
#define RESUME (16 + 8 * AGENT_FRAME_REGISTERS)
#define DESCRIPTOR (RESUME + 8)

/* Of `struct record`. */
#define SUBJECT 4
#define TICKS 8
#define FRAME 16
#define VALUE 24
#define RECORD_SIZE 32

/* Leaves the ring in rcx and its head in rax. */
.macro begin name
    .balign QUICK_HOOK_SIZE
\name:
    lea -RESUME(%rsp), %rsp
    mov %rax, RAX(%rsp)
    mov %rdx, RDX(%rsp)
    mov %rcx, RCX(%rsp)
\name\()_saved:
    lahf
    seto %al
    mov %rax, FLAGS(%rsp)
    mov BLOCK(RING), %rcx
    mov AGENT_RING_HEAD(%rcx), %rax
    mov %rax, HEAD(%rsp)
\name\()_complete:
.endm

/* Leaves the record in rcx, with its first word written, and the `struct agent_hook` in rdx. */
.macro open_record
    lea AGENT_RECORD_FIXED_ROOM(%rax), %rdx
    cmp BLOCK(HEAD_LIMIT), %rdx
    ja 8f
    and $AGENT_RING_SIZE - 8, %eax
    lea AGENT_RING_DATA(%rcx, %rax), %rcx
    prefetchw 1024(%rcx)
    mov BLOCK(POOL), %rdx
    add DESCRIPTOR(%rsp), %rdx
    mov AGENT_HOOK_QUICK_HEADER(%rdx), %rax
    mov %rax, (%rcx)
.endm

.macro stamp_and_commit
    lfence
    rdtsc
    mov %eax, TICKS(%rcx)
    mov %edx, TICKS + 4(%rcx)
    mov BLOCK(RING), %rcx
    mov HEAD(%rsp), %rax
    add $RECORD_SIZE, %rax
    mov %rax, AGENT_RING_HEAD(%rcx)
.endm

.macro restore
    mov FLAGS(%rsp), %rax
    add $127, %al
    sahf
    mov RAX(%rsp), %rax
    mov RDX(%rsp), %rdx
    mov RCX(%rsp), %rcx
    lea RESUME(%rsp), %rsp
.endm

.macro end
7:  restore
    ret
8:  restore
    jmp hook
.endm

/* Leaves the stack pointer in rax and the return address in rdx. */
.macro describe_entry
    mov BLOCK(SAVED_SP), %rax
    lea 8(%rax), %rdx
    mov %rdx, FRAME(%rcx)
    mov (%rax), %rdx
    mov %rdx, VALUE(%rcx)
.endm

/* Turns a return address into a pointer to its home in the table, as address_table_home. Uses rax. */
.macro find_return address, low_half
    mov \address, %rax
    shr $12, %rax
    imul multiplier(%rip), %rax
    shr $32, %rax
    shr $2, \low_half
    and $0x3ff, \low_half
    add \low_half, %eax
    and agent_tables + AGENT_TABLES_RETURNS + 8(%rip), %eax
    mov agent_tables + AGENT_TABLES_RETURNS(%rip), \address
    lea (\address, %rax, 8), \address
.endm

    .balign QUICK_HOOK_SIZE
quick_hooks:

begin quick_entry
    open_record
    describe_entry
    find_return %rdx, %edx
    mov VALUE(%rcx), %rax
    cmp (%rdx), %rax
    je 1f
    cmp 8(%rdx), %rax
    jne 8f
1:  stamp_and_commit
end

begin quick_return
    cmp AGENT_RING_RETURN_HEAD(%rcx), %rax
    jne 1f
    mov BLOCK(SAVED_SP), %rdx
    cmp AGENT_RING_RETURN_FRAME(%rcx), %rdx
    je 7f
1:  open_record
    mov BLOCK(SAVED_SP), %rax
    mov %rax, FRAME(%rcx)
    mov AGENT_HOOK_PC(%rdx), %rdx
    cmp -8(%rax), %rdx
    jne 7f
    stamp_and_commit
    mov %rax, AGENT_RING_RETURN_HEAD(%rcx)
    mov BLOCK(SAVED_SP), %rax
    mov %rax, AGENT_RING_RETURN_FRAME(%rcx)
end

begin quick_wrapped_entry
    open_record
    cmpq $0, BLOCK(WRAP_FRAME)
    jne 8f
    describe_entry
    mov %rax, BLOCK(WRAP_FRAME)
    movb $1, BLOCK(WRAP_IS_TIMED)
    stamp_and_commit
end

begin quick_wrapped_return
    open_record
    mov BLOCK(WRAP_RETURN), %eax
    mov %eax, SUBJECT(%rcx)
    mov BLOCK(SAVED_SP), %rax
    mov %rax, FRAME(%rcx)
    movb $0, BLOCK(WRAP_IS_TIMED)
    stamp_and_commit
end

    .balign 8
multiplier:
    .quad AGENT_HASH_MULTIPLIER
    .org quick_hooks + 4 * QUICK_HOOK_SIZE
