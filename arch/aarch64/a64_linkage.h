/* The parts of aarch64's `struct abi_linkage`. */
#pragma once

#include "arch/linkage.h"

bool a64_step(struct code *code, struct code_step *step);
bool a64_errno_offset(struct code function, const struct memory *memory, int64_t *offset);
bool a64_parse_operand(const char *text, struct probe_operand *operand,
                       struct operand_symbol *symbol);
