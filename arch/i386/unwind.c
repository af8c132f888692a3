#include "arch/unwind.h"

#include "arch/i386/i386.h"

/* Handlers return through the vDSO, whose unwind tables describe the signal frame. */
const struct abi_unwind i386_unwind = {
    .stack_pointer = 4,
    .frame_pointer = 5,
    .return_address = 8,
    .register_count = 9,
};
