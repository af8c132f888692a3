/* The processor as the engine needs it: registers, calls, breakpoints, and moving instructions. */
#pragma once

#include "agent/capture.h"
#include "arch/abi.h"
#include "arch/code.h"
#include "arch/finisher.h"
#include "base/memory.h"

#include <sys/types.h>

enum {
    REGISTER_WORDS = 36
};

/* A stopped thread's integer registers. `struct abi_cpu` says which word is which. */
struct registers {
    uint64_t word[REGISTER_WORDS];
};

enum instruction_flow {
    FLOW_NEXT,
    FLOW_SYSCALL,
    FLOW_CALL,
    FLOW_BRANCH, /* conditional */
    FLOW_JUMP,   /* never falls through: also returns and traps */
};

/* Instructions that work only if no stop, or no other instruction, comes between them. */
enum instruction_bond {
    BOND_NONE,
    BOND_TO_NEXT,
    BOND_OPENS, /* to all up to the next that closes: a load-exclusive and its store */
    BOND_CLOSES,
};

/*
 * An instruction that an indirect branch must find at its target. A breakpoint will do, a jump not.
 */
enum landing_pad {
    PAD_NONE,
    PAD_FOR_CALLS,
    PAD_FOR_JUMPS,
};

struct instruction {
    target_addr address;
    target_addr target; /* of a direct call, branch or jump; else 0 */
    enum instruction_flow flow;
    uint8_t bond;        /* enum instruction_bond */
    uint8_t landing_pad; /* enum landing_pad */
    bool is_padding;
    uint8_t size;
    uint8_t relative_at; /* on x86: where a displacement from the pc lies in it, or 0 */
    uint8_t bytes[INSTRUCTION_MAX_SIZE];
};

struct abi_cpu {
    bool (*fetch)(pid_t tid, struct registers *registers);
    bool (*store)(pid_t tid, const struct registers *registers);
    /*
     * The ABI of the code that a thread runs, which need not be this one; NULL if it has no port.
     */
    const struct abi *(*running_abi)(const struct registers *registers);
    /*
     * If a syscall destroys other registers: saves those that are live, or returns NULL; and puts
     * them back and frees the copy.
     */
    void *(*save_volatile)(pid_t tid);
    void (*restore_volatile)(pid_t tid, void *saved);
    /* A moved call could not push to one, so such a thread gets no sites. */
    bool (*has_shadow_stack)(pid_t tid);

    /* Indices into `struct registers`. */
    uint8_t pc, sp, thread_pointer;
    uint8_t syscall_number; /* what a program loads before the instruction */
    uint8_t syscall_active; /* the call that the kernel is running or may restart, else -1 */
    uint8_t syscall_result;
    uint8_t syscall_args[SYSCALL_ARG_COUNT];
    /* The kernel prepares a restart before it reports a signal or a stop: see
     * sources/ptrace/syscalls/rewinds.h. */
    bool rewinds_before_stops;
    const struct abi_finisher *finisher;
    const uint8_t *by_dwarf_number;
    uint8_t dwarf_count;

    /* The bits of a pointer that loads and stores ignore, and that may hold a tag. */
    uint64_t tag_bits;

    /* How much a call instruction pushes, and how much below sp a function may use. */
    uint8_t call_push_size, red_zone;
    /* How much more a function pops if it returns a struct: the address that it was given. */
    uint8_t result_pop_size;
    /* At a function's first instruction. */
    bool (*return_address)(const struct registers *registers, const struct memory *memory,
                           target_addr *address);
    /* Whether the thread got to `address` by a return, not by a branch. */
    bool (*just_returned)(const struct registers *registers, const struct memory *memory,
                          target_addr address);
    /* Fill in what the `capture_flags` ask for. `words->stack_args` is already set. */
    void (*read_arguments)(pid_t tid, const struct registers *registers,
                           const struct memory *memory, unsigned flags, struct call_words *words);
    void (*read_results)(pid_t tid, const struct registers *registers, unsigned flags,
                         struct call_words *words);
    /* At a signal handler's first instruction: the lowest address of the alternate stack. */
    bool (*signal_stack)(const struct registers *registers, const struct memory *memory,
                         target_addr *base);

    const struct abi_standby *standby; /* arch/standby.h */

    const uint8_t *breakpoint, *syscall;
    uint8_t breakpoint_size, syscall_size; /* instructions are aligned to the first */
    /* How far past a breakpoint the pc is when its trap is reported. */
    uint8_t breakpoint_advance;
    bool has_landing_pads;

    bool (*decode)(const uint8_t *bytes, size_t size, target_addr address,
                   struct instruction *instruction);
    /*
     * Writes code that does what the instruction does at its own address, except that a direct
     * branch, jump or call goes to `target`. A call leaves its original return address. The size
     * written must not depend on any address. Fails if the instruction cannot be moved there.
     */
    bool (*relocate)(struct code_writer *code, const struct instruction *instruction,
                     target_addr target);
    bool (*write_jump)(struct code_writer *code, target_addr target);
    /* For a port whose code uses STACK_SPILLED. */
    void (*reload_spilled)(const struct memory *memory, struct registers *registers);

    /* How far from its site a detour may lie. */
    uint32_t detour_reach;
    /* A jump that cannot reach gets a `far_target`, so a breakpoint's detour may lie anywhere. */
    bool has_far_jumps;
};

static inline void frame_registers_from(const struct abi_cpu *cpu,
                                        const struct registers *registers,
                                        struct frame_registers *frame)
{
    frame->pc = registers->word[cpu->pc];
    frame->known = (uint32_t)((UINT64_C(1) << cpu->dwarf_count) - 1);
    for (size_t i = 0; i < cpu->dwarf_count; i++)
        frame->value[i] = registers->word[cpu->by_dwarf_number[i]];
}
