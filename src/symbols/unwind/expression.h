/* DWARF expressions, as far as unwind tables use them: for PLTs, signal frames and realignment. */
#pragma once

#include "arch/abi.h"
#include "base/memory.h"

#include <elfutils/libdw.h>

struct expression_context {
    const struct abi *abi;
    const struct frame_registers *registers;
    const struct memory *memory;
    target_addr cfa;
};

bool expression_value(const struct expression_context *context, const Dwarf_Op *ops, size_t count,
                      uint64_t *value);

/* For an expression that says where a value is: fetches it from there. */
bool expression_fetch(const struct expression_context *context, const Dwarf_Op *ops, size_t count,
                      uint64_t *value);
