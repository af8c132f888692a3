/*
 * Subcalls: in some ABIs one syscall, such as socketcall or ipc, stands for many. Each is selected,
 * shown and counted as the syscall that it stands for. One that has no number of its own gets one
 * that the kernel does not use, in the ABI's table of names.
 */
#pragma once

#include "base/types.h"

struct subcall_argument {
    uint8_t from; /* the outer call's argument that holds it; 0 ends the list */
    uint8_t word; /* if not 0, it is in memory: this word, from 1, of those that `from` points to */
};

/* It applies if the outer call's first argument, under `mask`, is `selector`. */
struct subcall {
    uint16_t outer, number;
    uint32_t selector, mask;
    struct subcall_argument arguments[6];
};

struct abi_subcalls {
    const struct subcall *items; /* the first that applies, and can be read, counts */
    size_t count;
    uint16_t first_made_up; /* of the numbers that the kernel does not use */
};
