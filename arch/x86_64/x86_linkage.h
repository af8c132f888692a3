/* The parts of `struct abi_linkage` that x86-64 and i386 share. `wide` is true for x86-64. */
#pragma once

#include "arch/linkage.h"

#include <Zydis/Zydis.h>

struct x86_decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Decodes the first instruction of `code` and moves past it. */
bool x86_decode_next(bool wide, struct code *code, struct x86_decoded *decoded);

/* The DWARF number of the integer register that `part` is all or some of, or NO_REGISTER. */
int8_t x86_dwarf_number(bool wide, ZydisRegister part);

bool x86_step(bool wide, struct code *code, struct code_step *step);
bool x86_scan_for_slot(bool wide, struct code *code, target_addr low, target_addr high,
                       struct address_range *slots);
bool x86_errno_offset(bool wide, struct code function, const struct memory *memory,
                      int64_t *offset);
bool x86_parse_operand(bool wide, const char *text, struct probe_operand *operand,
                       struct operand_symbol *symbol);
