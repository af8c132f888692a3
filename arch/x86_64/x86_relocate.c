/* Decoding x86 instructions, and rewriting them to run at another address. */
#include "arch/x86_64/x86_cpu.h"

#include <Zydis/Zydis.h>

enum {
    MODRM_OPERATION = 0x38,
    MODRM_JUMP = 4 << 3, /* opcode 0xff is `jmp` with this operation, and `call` with 2 */
    MODRM_MODE = 0xc0,
    MODRM_MODE_DISP32 = 0x80,
    RM_HAS_SIB = 4,
    RM_RELATIVE = 5,
    BASE_IS_SP = 4,
};

/* A minimal decoding is faster, and has the length, the mnemonic and the raw fields. */
static bool decode_raw(bool is_64, bool is_minimal, const uint8_t *bytes, size_t size,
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

static bool decode(bool is_64, const uint8_t *bytes, size_t size, target_addr address,
                   struct instruction *instruction)
{
    ZydisDecodedInstruction raw;
    if (!decode_raw(is_64, true, bytes, size, &raw))
        return false;
    *instruction = (struct instruction){
        .address = address,
        .flow = flow_of(&raw),
        .is_padding = raw.mnemonic == ZYDIS_MNEMONIC_NOP || raw.mnemonic == ZYDIS_MNEMONIC_INT3,
        .size = raw.length,
    };
    if (raw.raw.imm[0].is_relative)
        instruction->target = address + raw.length + (uint64_t)raw.raw.imm[0].value.s;
    memcpy(instruction->bytes, bytes, raw.length);
    return true;
}

bool x86_64_decode(const uint8_t *bytes, size_t size, target_addr address,
                   struct instruction *instruction)
{
    return decode(true, bytes, size, address, instruction);
}

bool i386_decode(const uint8_t *bytes, size_t size, target_addr address,
                 struct instruction *instruction)
{
    return decode(false, bytes, size, address, instruction);
}

void x86_add_with_operand(struct code_writer *code, const uint8_t *opcode, size_t opcode_size,
                          uint32_t operand)
{
    uint8_t bytes[INSTRUCTION_MAX_SIZE];
    memcpy(bytes, opcode, opcode_size);
    memcpy(bytes + opcode_size, &operand, sizeof operand);
    code_add(code, bytes, opcode_size + sizeof operand);
}

static bool fits_32_bits(uint64_t distance)
{
    return (int64_t)distance == (int32_t)distance;
}

static bool add_relative(struct code_writer *code, const uint8_t *opcode, size_t opcode_size,
                         target_addr target)
{
    uint64_t distance = target - (code_here(code) + opcode_size + sizeof(int32_t));
    x86_add_with_operand(code, opcode, opcode_size, (uint32_t)distance);
    return fits_32_bits(distance);
}

bool x86_write_jump(struct code_writer *code, target_addr target)
{
    return add_relative(code, (const uint8_t[]){X86_JUMP}, 1, target);
}

/* Adds `copy`, keeping a rip-relative operand on the address that it named. */
static bool add_copy(bool is_64, struct code_writer *code, struct instruction copy,
                     const ZydisDecodedInstruction *raw)
{
    uint64_t distance = 0;
    if (is_64 && (raw->attributes & ZYDIS_ATTRIB_HAS_MODRM) && raw->raw.modrm.mod == 0 &&
        (raw->raw.modrm.rm & 7) == RM_RELATIVE && raw->raw.disp.size == 32) {
        distance = copy.address + (uint64_t)raw->raw.disp.value - code_here(code);
        memcpy(copy.bytes + raw->raw.disp.offset, &distance, sizeof(int32_t));
    }
    code_add(code, copy.bytes, copy.size);
    return fits_32_bits(distance);
}

static bool relocate_branch(struct code_writer *code, const struct instruction *instruction,
                            const ZydisDecodedInstruction *raw, target_addr target)
{
    if (raw->mnemonic == ZYDIS_MNEMONIC_XBEGIN)
        return add_relative(code, (const uint8_t[]){0xc7, 0xf8}, 2, target);
    if ((raw->opcode & 0xf0) != 0xe0)
        return add_relative(code, (const uint8_t[]){0x0f, 0x80 | (raw->opcode & 0x0f)}, 2, target);

    /* loop and jrcxz have only a short form, so they hop over the jump that falls through. */
    struct instruction hop = *instruction;
    hop.bytes[hop.size - 1] = 2;
    code_add(code, hop.bytes, hop.size);
    code->state = (struct code_point){.original = instruction->address + instruction->size};
    code_add(code, (const uint8_t[]){0xeb, X86_JUMP_SIZE}, 2);
    code->state.original = instruction->target;
    return x86_write_jump(code, target);
}

void x86_push_return_address(bool is_64, struct code_writer *code, target_addr address)
{
    x86_add_with_operand(code, (const uint8_t[]){0x68}, 1, (uint32_t)address);
    code->state.stack = STACK_PUSHED;
    if (is_64) /* movl $high, 4(%rsp) */
        x86_add_with_operand(code, (const uint8_t[]){0xc7, 0x44, 0x24, 0x04}, 4,
                             (uint32_t)(address >> 32));
}

static bool relocate_call(bool is_64, struct code_writer *code,
                          const struct instruction *instruction, const ZydisDecodedInstruction *raw)
{
    if (raw->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return false;
    x86_push_return_address(is_64, code, instruction->address + instruction->size);
    if (instruction->target)
        return x86_write_jump(code, instruction->target);

    struct instruction jump = *instruction;
    uint8_t *modrm = &jump.bytes[raw->raw.modrm.offset];
    *modrm = (uint8_t)((*modrm & ~MODRM_OPERATION) | MODRM_JUMP);
    bool uses_sp = (raw->raw.modrm.rm & 7) == RM_HAS_SIB && !raw->raw.rex.B &&
                   (raw->raw.modrm.mod == 3 || (raw->raw.sib.base & 7) == BASE_IS_SP);
    if (!uses_sp)
        return add_copy(is_64, code, jump, raw);
    size_t opcode_size = raw->raw.modrm.offset + 2U;
    if (raw->raw.modrm.mod == 3 || raw->raw.disp.value < 0 ||
        opcode_size + sizeof(int32_t) > INSTRUCTION_MAX_SIZE)
        return false;
    /* The push has moved sp, and the operand must not move with it. */
    *modrm = (uint8_t)((*modrm & ~MODRM_MODE) | MODRM_MODE_DISP32);
    x86_add_with_operand(code, jump.bytes, opcode_size,
                         (uint32_t)raw->raw.disp.value + (is_64 ? 8 : 4));
    return true;
}

static bool relocate(bool is_64, struct code_writer *code, const struct instruction *instruction,
                     target_addr target)
{
    ZydisDecodedInstruction raw;
    if (!decode_raw(is_64, false, instruction->bytes, instruction->size, &raw))
        return false;
    if (instruction->flow == FLOW_CALL)
        return relocate_call(is_64, code, instruction, &raw);
    if (instruction->flow == FLOW_BRANCH)
        return relocate_branch(code, instruction, &raw, target);
    if (instruction->target)
        return x86_write_jump(code, target);
    if (instruction->flow != FLOW_SYSCALL)
        return add_copy(is_64, code, *instruction, &raw);

    /* syscall leaves the next instruction's address in rcx. */
    code_add(code, instruction->bytes, instruction->size);
    code->state.original = instruction->address + instruction->size;
    code->state.probes_done = 0;
    code->state.stage = STAGE_FINISHED;
    return !is_64 ||
           add_relative(code, (const uint8_t[]){0x48, 0x8d, 0x0d}, 3, code->state.original);
}

bool x86_64_relocate(struct code_writer *code, const struct instruction *instruction,
                     target_addr target)
{
    return relocate(true, code, instruction, target);
}

bool i386_relocate(struct code_writer *code, const struct instruction *instruction,
                   target_addr target)
{
    return relocate(false, code, instruction, target);
}
