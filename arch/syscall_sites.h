/*
 * What a port supplies if its kernel has no Syscall User Dispatch, so that every syscall
 * instruction must be a site (sources/ptrace/syscalls/syscall_sites.h). Its instructions are
 * aligned 32-bit words.
 */
#pragma once

#include "base/types.h"

/* What an instruction means to the search for syscalls, beyond its flow. */
struct word_facts {
    bool sets_number;             /* it is one of the usual ways to load a syscall's number */
    uint16_t number;              /* which, if it is a constant that says so plainly; or 0 */
    struct address_range literal; /* what it loads by its distance from the pc */
    target_addr address_taken;    /* or 0 */
};

struct abi_syscall_sites {
    uint32_t mask, value; /* of a syscall instruction */
    /* Comes before the syscall in a signal's trampoline. Unwinders look for the pair. */
    uint32_t trampoline_lead;
    struct word_facts (*examine)(uint32_t word, target_addr address);

    /* From the stack pointer at a handler's entry: the saved pc, and the stack_t. */
    uint16_t frame_pc_offset, frame_stack_offset;
};
