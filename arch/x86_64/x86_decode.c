/*
 * Decoding x86 instructions. A large program has millions in the functions that it runs, so the
 * commonest forms are sized here, in a twentieth of the time that Zydis takes for the rest.
 */
#include "arch/x86_64/x86_decode.h"

enum {
    TWO_BYTE = 0x100, /* added to an opcode that follows 0x0f */
    PREFIX_16_BITS = 0x66,
    REX_WIDE = 0x48,
};

/* What follows an opcode. */
struct layout {
    bool is_known, has_modrm, is_relative;
    uint8_t constant_size;
    uint8_t flow; /* enum instruction_flow */
};

#define PLAIN(size)                 \
    {                               \
        true, .constant_size = size \
    }
#define MODRM(size)                       \
    {                                     \
        true, true, .constant_size = size \
    }
#define RELATIVE(size, kind)          \
    {                                 \
        true, false, true, size, kind \
    }
#define ARITHMETIC(first) \
    [(first)...(first) + 3] = MODRM(0), [first + 4] = PLAIN(1), [first + 5] = PLAIN(4)

/* clang-format off */
static const struct layout layouts[2 * TWO_BYTE] = {
    ARITHMETIC(0x00), ARITHMETIC(0x08), ARITHMETIC(0x10), ARITHMETIC(0x18),
    ARITHMETIC(0x20), ARITHMETIC(0x28), ARITHMETIC(0x30), ARITHMETIC(0x38),
    [0x50 ... 0x5f] = PLAIN(0),                                /* push, pop */
    [0x63] = MODRM(0), [0x84 ... 0x8b] = MODRM(0),             /* movsxd, test, xchg, mov */
    [0x68] = PLAIN(4), [0x6a] = PLAIN(1),                      /* push */
    [0x69] = MODRM(4), [0x6b] = MODRM(1),                      /* imul */
    [0x70 ... 0x7f] = RELATIVE(1, FLOW_BRANCH),
    [0x80] = MODRM(1), [0x81] = MODRM(4), [0x83] = MODRM(1),   /* arithmetic */
    [0x8d] = MODRM(0),                                         /* lea */
    [0x98 ... 0x99] = PLAIN(0),                                /* sign extension */
    [0xa8] = PLAIN(1), [0xa9] = PLAIN(4),                      /* test */
    [0xb8 ... 0xbf] = PLAIN(4), [0xc6] = MODRM(1), [0xc7] = MODRM(4), /* mov */
    [0xc0 ... 0xc1] = MODRM(1), [0xd0 ... 0xd3] = MODRM(0),    /* shifts */
    [0xc3] = {true, .flow = FLOW_JUMP},                        /* ret */
    [0xe8] = RELATIVE(4, FLOW_CALL),
    [0xe9] = RELATIVE(4, FLOW_JUMP), [0xeb] = RELATIVE(1, FLOW_JUMP),
    [0xf6] = MODRM(1), [0xf7] = MODRM(4), [0xff] = MODRM(0),   /* groups */
    [TWO_BYTE + 0x10 ... TWO_BYTE + 0x11] = MODRM(0),          /* movups */
    [TWO_BYTE + 0x1f] = MODRM(0),                              /* nop */
    [TWO_BYTE + 0x28 ... TWO_BYTE + 0x29] = MODRM(0),          /* movaps */
    [TWO_BYTE + 0x40 ... TWO_BYTE + 0x4f] = MODRM(0),          /* cmov */
    [TWO_BYTE + 0x6e ... TWO_BYTE + 0x6f] = MODRM(0),          /* movd, movdqa */
    [TWO_BYTE + 0x80 ... TWO_BYTE + 0x8f] = RELATIVE(4, FLOW_BRANCH),
    [TWO_BYTE + 0x90 ... TWO_BYTE + 0x9f] = MODRM(0),          /* set */
    [TWO_BYTE + 0xa3] = MODRM(0), [TWO_BYTE + 0xaf] = MODRM(0), /* bt, imul */
    [TWO_BYTE + 0xb6 ... TWO_BYTE + 0xb7] = MODRM(0),          /* movzx */
    [TWO_BYTE + 0xbe ... TWO_BYTE + 0xbf] = MODRM(0),          /* movsx */
    [TWO_BYTE + 0xef] = MODRM(0),                              /* pxor */
};
/* clang-format on */

/* Some opcodes mean several things, by their ModRM byte. */
static struct layout layout_of(unsigned opcode, uint8_t modrm)
{
    struct layout layout = layouts[opcode];
    unsigned operation = modrm >> 3 & 7;
    if (opcode == 0x8d) {
        layout.is_known = modrm >> 6 != 3;
    } else if (opcode == 0xc6 || opcode == 0xc7) {
        layout.is_known = operation == 0;
    } else if ((opcode == 0xf6 || opcode == 0xf7) && operation > 1) {
        layout.constant_size = 0;
    } else if (opcode == 0xff) {
        layout.is_known = operation == 1 || operation % 2 == 0;
        layout.flow = operation == 2 ? FLOW_CALL : operation == 4 ? FLOW_JUMP : FLOW_NEXT;
    }
    return layout;
}

/* Of a ModRM byte, and the index byte and displacement that it calls for. */
static size_t operand_size(const uint8_t *modrm)
{
    unsigned mode = modrm[0] >> 6;
    bool has_index = mode != 3 && (modrm[0] & 7) == 4;
    bool has_no_base = mode == 0 && (modrm[has_index] & 7) == 5;
    return 1U + has_index + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

static int64_t read_distance(const uint8_t *bytes, size_t size)
{
    int32_t distance;
    memcpy(&distance, bytes, sizeof distance);
    return size == 1 ? (int8_t)bytes[0] : distance;
}

/* INSTRUCTION_MAX_SIZE bytes must be readable. */
static bool decode_common(const uint8_t *bytes, target_addr address,
                          struct instruction *instruction)
{
    bool is_16_bits = bytes[0] == PREFIX_16_BITS;
    size_t at = is_16_bits;
    uint8_t rex = (bytes[at] & 0xf0) == 0x40 ? bytes[at++] : 0;
    unsigned opcode = bytes[at++];
    if (opcode == 0x0f)
        opcode = TWO_BYTE + bytes[at++];
    struct layout layout = layout_of(opcode, bytes[at]);
    if (!layout.is_known || (is_16_bits && (layout.constant_size > 1 || layout.flow != FLOW_NEXT)))
        return false;
    if (opcode >= 0xb8 && opcode <= 0xbf && rex >= REX_WIDE)
        layout.constant_size = sizeof(uint64_t);

    *instruction = (struct instruction){
        .address = address, .flow = layout.flow, .is_padding = opcode == TWO_BYTE + 0x1f};
    if (layout.has_modrm) {
        instruction->relative_at = (bytes[at] & 0xc7) == 0x05 ? (uint8_t)(at + 1) : 0;
        at += operand_size(bytes + at);
    }
    instruction->size = (uint8_t)(at + layout.constant_size);
    if (layout.is_relative)
        instruction->target =
            address + instruction->size + (uint64_t)read_distance(bytes + at, layout.constant_size);
    memcpy(instruction->bytes, bytes, INSTRUCTION_MAX_SIZE);
    return true;
}

bool x86_decode_raw(bool is_64, bool is_minimal, const uint8_t *bytes, size_t size,
                    ZydisDecodedInstruction *raw)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, is_64 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     is_64 ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, is_minimal);
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, raw));
}

static enum instruction_flow flow_of(const ZydisDecodedInstruction *raw)
{
    switch (raw->mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
        return FLOW_SYSCALL;
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_JMP:
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_JUMP;
    default:
        return raw->raw.imm[0].is_relative ? FLOW_BRANCH : FLOW_NEXT;
    }
}

bool x86_decode_any(bool is_64, const uint8_t *bytes, size_t size, target_addr address,
                    struct instruction *instruction)
{
    ZydisDecodedInstruction raw;
    if (!x86_decode_raw(is_64, true, bytes, size, &raw))
        return false;
    *instruction = (struct instruction){
        .address = address,
        .flow = flow_of(&raw),
        .is_padding = raw.mnemonic == ZYDIS_MNEMONIC_NOP || raw.mnemonic == ZYDIS_MNEMONIC_INT3,
        .size = raw.length,
    };
    if (raw.raw.imm[0].is_relative)
        instruction->target = address + raw.length + (uint64_t)raw.raw.imm[0].value.s;
    if (is_64 && raw.raw.disp.size == 32 && raw.raw.modrm.mod == 0 && (raw.raw.modrm.rm & 7) == 5)
        instruction->relative_at = raw.raw.disp.offset;
    memcpy(instruction->bytes, bytes, raw.length);
    return true;
}

bool x86_64_decode(const uint8_t *bytes, size_t size, target_addr address,
                   struct instruction *instruction)
{
    return (size >= INSTRUCTION_MAX_SIZE && decode_common(bytes, address, instruction)) ||
           x86_decode_any(true, bytes, size, address, instruction);
}

bool i386_decode(const uint8_t *bytes, size_t size, target_addr address,
                 struct instruction *instruction)
{
    return x86_decode_any(false, bytes, size, address, instruction);
}

static bool sets_all_flags(const ZydisDecodedInstruction *raw)
{
    switch (raw->mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
        return true;
    default:
        return false;
    }
}

static bool ignores_flags(const ZydisDecodedInstruction *raw)
{
    switch (raw->meta.category) {
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
        return !raw->cpu_flags || !raw->cpu_flags->tested;
    default:
        return raw->mnemonic == ZYDIS_MNEMONIC_LEA || raw->mnemonic == ZYDIS_MNEMONIC_ENDBR64;
    }
}

bool x86_64_flags_are_dead(const uint8_t *bytes, size_t size)
{
    ZydisDecodedInstruction raw;
    for (size_t at = 0; x86_decode_raw(true, false, bytes + at, size - at, &raw); at += raw.length)
        if (!ignores_flags(&raw))
            return sets_all_flags(&raw);
    return false;
}
