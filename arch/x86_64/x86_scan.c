/* Looks for an opcode, a ModRM byte and a 32-bit displacement that together name a GOT slot. */
#include "arch/x86_64/x86_linkage.h"

#include <emmintrin.h>
#include <string.h>

enum {
    OPCODE_INDIRECT = 0xff,
    OPCODE_LOAD = 0x8b,
    INDIRECT_CALL = 2,
    INDIRECT_JUMP = 4,
    USE_SIZE = 6,
    BLOCK_SIZE = sizeof(__m128i),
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

static __m128i block_at(const uint8_t *bytes)
{
    return _mm_loadu_si128((const void *)bytes);
}

static __m128i bytes_equal(__m128i block, uint8_t value)
{
    return _mm_cmpeq_epi8(block, _mm_set1_epi8((char)value));
}

/*
 * A bit for each of the BLOCK_SIZE offsets from `at` where 64-bit code may name a slot. Most uses
 * of globals are ruled out too, by the third byte of their displacement.
 */
static unsigned candidates_at(const struct code *code, size_t at, struct address_range slots)
{
    const uint8_t *bytes = code->bytes.at + at;
    __m128i opcode = block_at(bytes);
    __m128i mode = _mm_and_si128(block_at(bytes + 1), _mm_set1_epi8((char)0xc7));
    __m128i matches = _mm_and_si128(
        _mm_or_si128(bytes_equal(opcode, OPCODE_LOAD), bytes_equal(opcode, OPCODE_INDIRECT)),
        bytes_equal(mode, 0x05));

    target_addr origin = code->address + at + USE_SIZE;
    int64_t least = (int64_t)(slots.start - origin - BLOCK_SIZE) >> 16;
    int64_t most = (int64_t)(slots.end - origin) >> 16;
    __m128i above_least = _mm_sub_epi8(block_at(bytes + 4), _mm_set1_epi8((char)least));
    __m128i spread = _mm_set1_epi8((char)min_u64((uint64_t)(most - least), UINT8_MAX));
    __m128i is_near = _mm_cmpeq_epi8(_mm_min_epu8(above_least, spread), above_least);
    return (unsigned)_mm_movemask_epi8(_mm_and_si128(matches, is_near));
}

/* The first offset from `at` that may be a use, or one too near the end to tell. */
static size_t skip_to_candidate(const struct code *code, size_t at, struct address_range slots)
{
    for (; at + BLOCK_SIZE + USE_SIZE <= code->bytes.left; at += BLOCK_SIZE) {
        unsigned candidates = candidates_at(code, at, slots);
        if (candidates)
            return at + (size_t)__builtin_ctz(candidates);
    }
    return at;
}

bool x86_scan_for_slot(bool wide, struct code *code, target_addr low, target_addr high,
                       struct address_range *slots)
{
    const uint8_t *bytes = code->bytes.at;
    for (size_t at = 0; at + USE_SIZE <= code->bytes.left; at++) {
        if (wide)
            at = skip_to_candidate(code, at, (struct address_range){low, high});
        if (!is_call_jump_or_load(bytes[at], bytes[at + 1]))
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
