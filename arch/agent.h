/*
 * What a port supplies for the agent: its compiled image, the hooks that call it, and the jumps
 * that reach them. The image is src/agent built with the port's agent_machine.h and entry code.
 */
#pragma once

#include "agent/layout.h"
#include "arch/cpu.h"

enum {
    JUMP_MAX_SIZE = 8
};

/* The addresses `at` for which ((at - origin) & mask) == value, within `reach` of `origin`. */
struct placement {
    target_addr origin;
    uint32_t mask, value;
    uint32_t reach;
};

/* How far a thread stopped in the agent had got. */
enum agent_progress {
    AGENT_BEFORE_SYSCALL,
    AGENT_AFTER_SYSCALL,
    AGENT_IN_HOOK,        /* it has not begun a record */
    AGENT_MAYBE_RECORDED, /* it has finished one if the ring's head is no longer `frame->head` */
    AGENT_FINISHED,
};

enum {
    STUB_LEAD_SIZE = 6,
    NO_STUB_INDEX = -1
};

/* See sources/ptrace/sites/wrapping.h. */
struct wrapper {
    target_addr return_address;       /* if the site is a call; 0 if it is a jump */
    target_addr slot;                 /* in the GOT */
    uint32_t entry_hook, return_hook; /* descriptors */
    int64_t stub_index;               /* as index_of_stub gives it */
    uint16_t function;                /* its number as a leaf function */
    bool is_tallied;
    bool is_instant; /* a counted call of it need not be seen to return */
    bool is_hot;     /* its counting hooks are inline */
};

struct abi_agent {
    /* Position-independent, and begins with a `struct agent_header`. */
    const uint8_t *image, *image_end;
    /*
     * A thread finds its block in one of two ways. A register that programs leave alone points to
     * it; or else the entry code looks up the thread pointer (sources/ptrace/link/thread_table.h),
     * and locks the block. Then `locked_block` gives, for a thread at `offset` in the image, an
     * address in the block whose lock it holds, or 0.
     */
    uint8_t block_register;
    uint32_t block_bias;       /* what the register has on top of the address */
    target_addr highest_block; /* that it can point to, or 0 for any */
    target_addr (*locked_block)(uint32_t offset, const struct registers *registers);
    /* A thread that comes back from the kernel runs code as it was last written. */
    bool has_coherent_code;
    /* The counter that records are stamped with. */
    uint64_t (*ticks)(void);

    /*
     * A hook is open, call, close; or for a syscall open, call, open, call through the gate, close.
     * `descriptor` is the offset of a `struct agent_hook` in the tables.
     */
    void (*open_hook)(struct code_writer *code);
    void (*call_hook)(struct code_writer *code, target_addr image, uint32_t descriptor,
                      bool through_gate);
    void (*close_hook)(struct code_writer *code);
    uint8_t hook_call_size; /* of the last instruction that call_hook writes */

    /* NULL if the kernel has Syscall User Dispatch. */
    const struct abi_syscall_sites *syscall_sites;

    /*
     * May be NULL. In place of call_hook, for a call of which only the times are wanted: a hook in
     * assembly that saves few registers. The second says where it lies in the image.
     */
    void (*call_quick_hook)(struct code_writer *code, enum hook_kind kind, uint32_t descriptor);
    uint32_t (*quick_hook_offset)(enum hook_kind kind);
    /* May be NULL. The hook that stands in for a quick one, to count calls by their paths. */
    uint32_t (*counting_hook_offset)(enum hook_kind kind);
    /*
     * With that. The first writes a whole quick hook, in which the counting one is inline. It need
     * not keep the flags if the second says so of the program's code from there on. The third is
     * for a thread that has stopped in it, with the `saved` of its code point.
     */
    void (*write_inline_hook)(struct code_writer *code, enum hook_kind kind, uint32_t descriptor,
                              bool keeps_flags);
    bool (*flags_are_dead)(const uint8_t *bytes, size_t size);
    void (*reload_saved)(uint16_t saved, const struct agent_frame *frame,
                         struct registers *registers);

    /*
     * May be NULL. Writes code that makes the syscall with no hook and goes on at `resume`, if its
     * byte in `table` is set; and otherwise runs on past its end. `after` is the program's address.
     */
    void (*write_bypass)(struct code_writer *code, target_addr table, target_addr after,
                         target_addr resume);

    /*
     * NULL if the port wraps no calls. The first gives the slot that an instruction jumps or calls
     * through, or 0.
     */
    target_addr (*slot_of_stub)(const struct instruction *jump);
    void (*write_wrapper)(struct code_writer *code, const struct wrapper *wrapper);
    /*
     * mold's stubs give the loader their index in a register, which a wrapper uses and must set
     * again. This finds it in the bytes that lead up to the jump, or returns NO_STUB_INDEX.
     */
    int64_t (*index_of_stub)(const uint8_t lead[static STUB_LEAD_SIZE]);
    uint8_t stub_index_register; /* its DWARF number */

    /*
     * For a thread at `offset` in the image: makes `registers` what they were in the detour.
     * `frame` is its block's, if it has one; this sets `frame->resume` if the thread has that
     * elsewhere.
     */
    enum agent_progress (*recover)(uint32_t offset, struct agent_frame *frame,
                                   struct registers *registers);

    /*
     * A jump over the program's code comes in `jump_forms` sizes, form n taking jump_size + n
     * bytes. Says where it may lead if its byte k must be a breakpoint for each bit k of
     * `boundaries`; or fails, if that form cannot have them. A byte that faults as a privileged
     * instruction will do too.
     */
    uint8_t jump_size, jump_forms;
    bool (*place_jump)(target_addr from, unsigned form, uint32_t boundaries,
                       struct placement *placement);
    /* Narrows that, so that byte `at` of the jump is `value`. NULL if a jump always has room. */
    void (*fix_jump_byte)(struct placement *placement, unsigned form, size_t at, uint8_t value);
    void (*encode_jump)(target_addr from, unsigned form, target_addr to, uint8_t *bytes);

    /*
     * To measure a hook in xtrace's own process: write_rehearsal writes a function that calls an
     * empty one between two hooks, and returns the return site; use_block gives the calling thread
     * a block, or none.
     */
    target_addr (*write_rehearsal)(struct code_writer *code, target_addr image, uint32_t entry_hook,
                                   uint32_t return_hook, bool is_quick);
    bool (*use_block)(struct agent_block *block);
};

static inline const struct agent_header *agent_image_header(const struct abi_agent *agent)
{
    return (const struct agent_header *)(const void *)agent->image;
}

static inline bool agent_finds_block_in_table(const struct abi_agent *agent)
{
    return agent->locked_block;
}

/* The parts of a block that follow from where things are. */
static inline struct agent_block agent_block_at(const struct abi_agent *agent, target_addr address,
                                                target_addr image, target_addr tables,
                                                target_addr ring)
{
    struct agent_block block = {
        .stack_top = address + AGENT_BLOCK_SIZE,
        .hook = image + agent_image_header(agent)->hook,
        .gate = image + agent_image_header(agent)->gate,
        .self = address,
        .ring = ring,
        .tables = tables,
        .pool = tables + offsetof(struct agent_tables, pool),
    };
    for (enum hook_kind kind = 0; agent->quick_hook_offset && kind < QUICK_HOOK_KINDS; kind++)
        block.quick_hooks[kind] = image + agent->quick_hook_offset(kind);
    return block;
}
