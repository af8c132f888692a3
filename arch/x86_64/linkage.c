#include "arch/x86_64/x86_64.h"
#include "arch/x86_64/x86_linkage.h"

#include <elf.h>

static bool decode_step(struct code *code, struct code_step *step)
{
    return x86_step(true, code, step);
}

static bool scan_for_slot(struct code *code, target_addr low, target_addr high,
                          struct address_range *slots)
{
    return x86_scan_for_slot(true, code, low, high, slots);
}

static bool errno_offset(struct code function, const struct memory *memory, int64_t *offset)
{
    return x86_errno_offset(true, function, memory, offset);
}

static bool parse_operand(const char *text, struct probe_operand *operand,
                          struct operand_symbol *symbol)
{
    return x86_parse_operand(true, text, operand, symbol);
}

const struct abi_linkage x86_64_linkage = {
    .plt_relocation = R_X86_64_JUMP_SLOT,
    .got_relocation = R_X86_64_GLOB_DAT,
    .instruction_alignment = 1,
    .step = decode_step,
    .scan_for_slot = scan_for_slot,
    .errno_offset = errno_offset,
    .parse_operand = parse_operand,
};
