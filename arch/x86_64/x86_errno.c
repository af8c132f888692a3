/*
 * Every C library's __errno_location is a few moves and additions on the thread pointer. Running
 * them here, with a thread pointer of zero, leaves errno's offset as the result.
 */
#include "arch/operand.h"
#include "arch/x86_64/x86_linkage.h"
#include "base/memory.h"

enum {
    REGISTER_COUNT = 16,
    MOST_INSTRUCTIONS = 16,
    LARGEST_OFFSET = 1 << 28,
};

struct machine {
    bool wide;
    const struct memory *memory;
    struct code code;
    uint64_t registers[REGISTER_COUNT];
};

static uint64_t register_value(const struct machine *machine, ZydisRegister name)
{
    if (name == ZYDIS_REGISTER_RIP)
        return machine->code.address;
    int8_t number = x86_dwarf_number(machine->wide, name);
    return number == NO_REGISTER ? 0 : machine->registers[number];
}

static bool evaluate(const struct machine *machine, const ZydisDecodedOperand *operand,
                     uint64_t *value)
{
    *value = 0;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        *value = operand->imm.value.u;
        return true;
    }
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        *value = register_value(machine, operand->reg.value);
        return true;
    }
    if (operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
        return operand->mem.disp.value == 0;
    target_addr address = register_value(machine, operand->mem.base) +
                          register_value(machine, operand->mem.index) * operand->mem.scale +
                          (uint64_t)operand->mem.disp.value;
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
        *value = address;
        return true;
    }
    return memory_read(machine->memory, machine->wide ? address : (uint32_t)address, value,
                       machine->wide ? 8 : 4);
}

static bool execute(struct machine *machine, const struct x86_decoded *decoded)
{
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_CALL) {
        /* On i386 this is a thunk that puts the pc in some register. */
        for (size_t i = 0; i < REGISTER_COUNT; i++)
            machine->registers[i] = machine->code.address;
        return !machine->wide;
    }
    if (mnemonic != ZYDIS_MNEMONIC_MOV && mnemonic != ZYDIS_MNEMONIC_LEA &&
        mnemonic != ZYDIS_MNEMONIC_ADD)
        return decoded->instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE;
    if (decoded->operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER)
        return false;
    int8_t number = x86_dwarf_number(machine->wide, decoded->operands[0].reg.value);
    uint64_t value;
    if (number == NO_REGISTER || !evaluate(machine, &decoded->operands[1], &value))
        return false;
    machine->registers[number] =
        value + (mnemonic == ZYDIS_MNEMONIC_ADD ? machine->registers[number] : 0);
    return true;
}

bool x86_errno_offset(bool wide, struct code function, const struct memory *memory, int64_t *offset)
{
    struct machine machine = {.wide = wide, .memory = memory, .code = function};
    struct x86_decoded decoded;
    for (int i = 0; i < MOST_INSTRUCTIONS && x86_decode_next(wide, &machine.code, &decoded); i++) {
        if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_RET) {
            *offset = wide ? (int64_t)machine.registers[0] : (int32_t)machine.registers[0];
            return *offset != 0 && *offset > -LARGEST_OFFSET && *offset < LARGEST_OFFSET;
        }
        if (!execute(&machine, &decoded))
            break;
    }
    return false;
}
