#include "arch/aarch64/a64_linkage.h"
#include "arch/aarch64/aarch64.h"
#include "arch/aarch64/encoding.h"

#include <elf.h>
#include <string.h>

enum {
    LOAD_REACH = 32768 /* of a 64-bit ldr from its base; -fpic code uses all of it */
};

/* Every use of a slot starts with an adrp or an adr near it, or is a literal load. */
static bool scan_for_slot(struct code *code, target_addr low, target_addr high,
                          struct address_range *slots)
{
    const uint8_t *bytes = code->bytes.at;
    for (size_t at = -code->address % A64_SIZE; at + A64_SIZE <= code->bytes.left; at += A64_SIZE) {
        uint32_t word;
        memcpy(&word, bytes + at, sizeof word);
        if (a64_is_adr_or_adrp(word)) {
            slots->start = a64_adr_result(word, code->address + at);
            slots->end = slots->start + LOAD_REACH;
        } else if (a64_is(word, 0xff000000, 0x58000000)) {
            slots->start = a64_target(word, code->address + at, 23, 5);
            slots->end = slots->start + 1;
        } else {
            continue;
        }
        if (slots->end > low && slots->start < high) {
            cursor_take(&code->bytes, at + 1);
            code->address += at + 1;
            return true;
        }
    }
    return false;
}

const struct abi_linkage aarch64_linkage = {
    .plt_relocation = R_AARCH64_JUMP_SLOT,
    .got_relocation = R_AARCH64_GLOB_DAT,
    .instruction_alignment = A64_SIZE,
    .longest_slot_jump = 5 * A64_SIZE, /* adrp, ldr, add, autia1716, br */
    .step = a64_step,
    .scan_for_slot = scan_for_slot,
    .errno_offset = a64_errno_offset,
    .parse_operand = a64_parse_operand,
};
