/* Rewriting x86 instructions to run at another address. */
#include "arch/x86_64/x86_decode.h"

enum {
    MODRM_OPERATION = 0x38,
    MODRM_JUMP = 4 << 3, /* opcode 0xff is `jmp` with this operation, and `call` with 2 */
    MODRM_MODE = 0xc0,
    MODRM_MODE_DISP32 = 0x80,
    RM_HAS_SIB = 4,
    BASE_IS_SP = 4,
};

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
static bool add_copy(struct code_writer *code, struct instruction copy)
{
    uint64_t distance = 0;
    if (copy.relative_at) {
        int32_t displacement;
        memcpy(&displacement, copy.bytes + copy.relative_at, sizeof displacement);
        distance = copy.address + (uint64_t)displacement - code_here(code);
        memcpy(copy.bytes + copy.relative_at, &distance, sizeof displacement);
    }
    code_add(code, copy.bytes, copy.size);
    return fits_32_bits(distance);
}

static bool relocate_branch(bool is_64, struct code_writer *code,
                            const struct instruction *instruction, target_addr target)
{
    uint8_t opcode = instruction->bytes[instruction->bytes[0] == 0x0f];
    bool is_unusual = instruction->bytes[0] != 0x0f && (opcode & 0xf0) != 0x70;
    if (is_unusual) {
        ZydisDecodedInstruction raw;
        if (!x86_decode_raw(is_64, true, instruction->bytes, instruction->size, &raw))
            return false;
        if (raw.mnemonic == ZYDIS_MNEMONIC_XBEGIN)
            return add_relative(code, (const uint8_t[]){0xc7, 0xf8}, 2, target);
        opcode = raw.opcode;
    }
    if ((opcode & 0xf0) != 0xe0)
        return add_relative(code, (const uint8_t[]){0x0f, 0x80 | (opcode & 0x0f)}, 2, target);

    /* loop and jrcxz have only a short form, so they hop over the jump that falls through. */
    struct instruction hop = *instruction;
    hop.bytes[hop.size - 1] = 2;
    code_add(code, hop.bytes, hop.size);
    code->state = (struct code_point){.original = instruction->address + instruction->size};
    code_add(code, (const uint8_t[]){0xeb, X86_JUMP_SIZE}, 2);
    code->state.original = instruction->target;
    return x86_write_jump(code, target);
}

/*
 * The processor predicts each return from a stack of its own. A call that only pushed would leave
 * that one short, and every return outside it would be mispredicted too. So this calls over the
 * address, and then puts the address in the place of what that has pushed.
 */
static void push_return_address(bool is_64, struct code_writer *code, target_addr address)
{
    if (!is_64) {
        x86_add_with_operand(code, (const uint8_t[]){0x68}, 1, (uint32_t)address); /* push */
        code->state.stack = STACK_PUSHED;
        return;
    }
    static const uint8_t drop[] = {0x48, 0x8d, 0x64, 0x24, 0x08}; /* lea 8(%rsp), %rsp */
    x86_add_with_operand(code, (const uint8_t[]){0xe8}, 1, sizeof address);
    target_addr constant = code_here(code);
    code_add(code, &address, sizeof address);
    code->state.stack = STACK_PUSHED;
    code_add(code, drop, sizeof drop);
    code->state.stack = STACK_INTACT;
    add_relative(code, (const uint8_t[]){0xff, 0x35}, 2, constant); /* push */
    code->state.stack = STACK_PUSHED;
}

static bool relocate_indirect_call(bool is_64, struct code_writer *code,
                                   const struct instruction *instruction,
                                   const ZydisDecodedInstruction *raw)
{
    struct instruction jump = *instruction;
    uint8_t *modrm = &jump.bytes[raw->raw.modrm.offset];
    *modrm = (uint8_t)((*modrm & ~MODRM_OPERATION) | MODRM_JUMP);
    bool uses_sp = (raw->raw.modrm.rm & 7) == RM_HAS_SIB && !raw->raw.rex.B &&
                   (raw->raw.modrm.mod == 3 || (raw->raw.sib.base & 7) == BASE_IS_SP);
    if (!uses_sp)
        return add_copy(code, jump);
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

static bool relocate_call(bool is_64, struct code_writer *code,
                          const struct instruction *instruction, target_addr target)
{
    push_return_address(is_64, code, instruction->address + instruction->size);
    if (instruction->target)
        return x86_write_jump(code, target);
    ZydisDecodedInstruction raw;
    return x86_decode_raw(is_64, false, instruction->bytes, instruction->size, &raw) &&
           raw.meta.branch_type != ZYDIS_BRANCH_TYPE_FAR &&
           relocate_indirect_call(is_64, code, instruction, &raw);
}

static bool relocate(bool is_64, struct code_writer *code, const struct instruction *instruction,
                     target_addr target)
{
    if (instruction->flow == FLOW_CALL)
        return relocate_call(is_64, code, instruction, target);
    if (instruction->flow == FLOW_BRANCH)
        return relocate_branch(is_64, code, instruction, target);
    if (instruction->target)
        return x86_write_jump(code, target);
    if (instruction->flow != FLOW_SYSCALL)
        return add_copy(code, *instruction);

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
