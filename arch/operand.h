/* Where a value is, in the terms of one instruction's operand. */
#pragma once

#include "base/types.h"

enum {
    NO_REGISTER = -1
};

/* A USDT argument: base + index * scale + offset, or the integer stored there. */
struct probe_operand {
    int8_t base, index; /* DWARF numbers, or NO_REGISTER */
    uint8_t scale;
    uint8_t size; /* 1, 2, 4 or 8 */
    bool is_signed, is_float;
    bool in_memory;
    bool in_module; /* `offset` is an address in the file */
    int64_t offset;
};
