/* Looks for an opcode, a ModRM byte and a 32-bit displacement that together name a GOT slot. */
#include "arch/x86_64/x86_linkage.h"

#include <string.h>

enum {
    OPCODE_INDIRECT = 0xff,
    OPCODE_LOAD = 0x8b,
    INDIRECT_CALL = 2,
    INDIRECT_JUMP = 4,
    USE_SIZE = 6,
};

static bool is_call_jump_or_load(uint8_t opcode, uint8_t modrm)
{
    unsigned operation = modrm >> 3 & 7;
    return opcode == OPCODE_LOAD || (opcode == OPCODE_INDIRECT &&
                                     (operation == INDIRECT_CALL || operation == INDIRECT_JUMP));
}

/* What the bytes at `offset` would address, or 0. */
static target_addr addressed_at(bool wide, const struct code *code, size_t offset)
{
    const uint8_t *bytes = code->bytes.at + offset;
    int32_t displacement;
    memcpy(&displacement, bytes + 2, sizeof displacement);
    bool has_no_base = (bytes[1] & 0xc7) == 0x05;
    if (wide)
        return has_no_base ? code->address + offset + USE_SIZE + (uint64_t)displacement : 0;
    if (has_no_base)
        return (uint32_t)displacement;
    return (bytes[1] & 0xc0) == 0x80 ? (uint32_t)(code->got + (uint64_t)displacement) : 0;
}

bool x86_scan_for_slot(bool wide, struct code *code, target_addr low, target_addr high,
                       struct address_range *slots)
{
    const uint8_t *bytes = code->bytes.at;
    for (size_t at = 0; at + USE_SIZE <= code->bytes.left; at++) {
        /* The ModRM byte is tested first, as few bytes pass and the branch predicts well. */
        if ((wide && (bytes[at + 1] & 0xc7) != 0x05) ||
            !is_call_jump_or_load(bytes[at], bytes[at + 1]))
            continue;
        target_addr slot = addressed_at(wide, code, at);
        if (slot >= low && slot < high) {
            *slots = (struct address_range){slot, slot + 1};
            cursor_take(&code->bytes, at + 1);
            code->address += at + 1;
            return true;
        }
    }
    return false;
}
