/* What an unwinder must know of an ABI. Registers are DWARF numbers. */
#pragma once

#include "base/types.h"

enum {
    PROGRAM_COUNTER = 0xfe, /* in a list of registers, where DWARF has no number for it */
    NOT_A_REGISTER = 0xff
};

/* The code that a signal handler returns to, which may have no unwind table. */
struct signal_trampoline {
    const char *code;
    size_t code_size;
    /* There, the interrupted registers lie in this order, from this far above the stack pointer. */
    const uint8_t *registers;
    size_t register_count;
    unsigned offset;
};

struct abi_unwind {
    uint8_t stack_pointer, frame_pointer, return_address;
    uint8_t register_count; /* those that matter, from 0 */
    /*
     * A call leaves `return_address` in that register, and pushes nothing. Otherwise it pushes it,
     * and that number also stands for the pc.
     */
    bool has_link_register;
    /*
     * The frame pointer leads to a record of the caller's and of the return address. That is the
     * top of the frame, unless this is set: then it tells nothing of the caller's stack pointer.
     */
    bool frame_record_is_loose;
    /* The bits of a return address that say where it is. The rest may hold a signature. */
    uint64_t code_address_mask;
    const struct signal_trampoline *trampolines;
    size_t trampoline_count;
    /*
     * perf's sample_regs_user for those registers, and the order in which a sample has them. With a
     * link register, the pc follows them.
     */
    uint64_t perf_mask;
    const uint8_t *perf_order;
    /* Which words of a `struct registers` a core file has for a thread; NULL for the first ones. */
    const uint8_t *core_order;
    uint8_t core_register_count;
};
