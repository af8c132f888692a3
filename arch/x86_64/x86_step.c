/* Sums up an x86 instruction as a `struct code_step`. */
#include "arch/operand.h"
#include "arch/x86_64/x86_linkage.h"

bool x86_decode_next(bool wide, struct code *code, struct x86_decoded *decoded)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    if (!code->bytes.left ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code->bytes.at, code->bytes.left,
                                             &decoded->instruction, decoded->operands)))
        return false;
    cursor_take(&code->bytes, decoded->instruction.length);
    code->address += decoded->instruction.length;
    return true;
}

int8_t x86_dwarf_number(bool wide, ZydisRegister part)
{
    /* i386 numbers its registers as the processor does; x86-64 shuffles the first eight. */
    static const int8_t shuffled[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
        return NO_REGISTER;
    if (wide)
        return shuffled[whole - ZYDIS_REGISTER_RAX];
    return (int8_t)(whole - ZYDIS_REGISTER_RAX);
}

static bool is_stack_pointer(ZydisRegister name)
{
    return name == ZYDIS_REGISTER_RSP || name == ZYDIS_REGISTER_ESP;
}

static bool is_on_stack(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.segment == ZYDIS_REGISTER_SS;
}

static void describe_stack_word(bool wide, const ZydisDecodedOperand *operand,
                                struct code_step *step)
{
    if (!is_on_stack(operand) || operand->mem.index != ZYDIS_REGISTER_NONE)
        return;
    step->stack_base = x86_dwarf_number(wide, operand->mem.base);
    step->offset = (int32_t)operand->mem.disp.value;
}

static int8_t register_of(bool wide, const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return NO_REGISTER;
    return x86_dwarf_number(wide, operand->reg.value);
}

/* Sets `target` if the memory operand is at an address that the linker fixed. */
static bool find_fixed_address(bool wide, const struct code *after, const struct x86_decoded *from,
                               const ZydisDecodedOperand *operand, struct code_step *step)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index != ZYDIS_REGISTER_NONE ||
        operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
        return false;
    uint64_t displacement = (uint64_t)operand->mem.disp.value;
    if (wide) {
        step->target = after->address + displacement;
        return operand->mem.base == ZYDIS_REGISTER_RIP;
    }
    if (operand->mem.base == ZYDIS_REGISTER_NONE) {
        step->target = (uint32_t)displacement;
        return true;
    }
    /* A relocation is four bytes however small its value, unlike the offset of a field. */
    if (from->instruction.raw.disp.size != 32 || is_stack_pointer(operand->mem.base))
        return false;
    step->target = (uint32_t)(after->got + displacement);
    step->got_register = x86_dwarf_number(wide, operand->mem.base);
    return true;
}

static void describe_transfer(bool wide, const struct code *after, const struct x86_decoded *from,
                              struct code_step *step)
{
    const ZydisDecodedOperand *operand = &from->operands[0];
    bool is_call = from->instruction.meta.category == ZYDIS_CATEGORY_CALL;
    step->is_conditional = from->instruction.meta.category == ZYDIS_CATEGORY_COND_BR;
    step->ends_flow = !is_call && !step->is_conditional;
    step->source = register_of(wide, operand);
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        step->kind = is_call ? STEP_CALL : STEP_BRANCH;
        step->target = after->address + operand->imm.value.u;
    } else if (step->source != NO_REGISTER) {
        step->kind = is_call ? STEP_CALL_REGISTER : STEP_JUMP_REGISTER;
    } else if (find_fixed_address(wide, after, from, operand, step)) {
        step->kind = is_call ? STEP_CALL_SLOT : STEP_JUMP_SLOT;
    } else if (is_call) {
        step->kind = STEP_CALL_POINTER;
        describe_stack_word(wide, operand, step);
    }
    /* A callee may change rax, rcx and rdx, and on x86-64 also rsi, rdi and r8 to r11. */
    if (is_call)
        step->written = wide ? 0x0f37 : 0x07;
}

static void describe_move(bool wide, const struct code *after, const struct x86_decoded *from,
                          struct code_step *step)
{
    const ZydisDecodedOperand *source = &from->operands[1];
    step->destination = register_of(wide, &from->operands[0]);
    step->source = register_of(wide, source);
    step->is_conditional = from->instruction.meta.category == ZYDIS_CATEGORY_CMOV;
    if (step->source != NO_REGISTER && is_on_stack(&from->operands[0])) {
        step->kind = STEP_SPILL;
        describe_stack_word(wide, &from->operands[0], step);
    }
    if (step->destination == NO_REGISTER)
        return;
    if (step->source != NO_REGISTER) {
        step->kind = STEP_COPY;
    } else if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        step->kind = STEP_ADDRESS;
        step->target = wide ? source->imm.value.u : (uint32_t)source->imm.value.u;
    } else if (from->instruction.mnemonic == ZYDIS_MNEMONIC_LEA) {
        if (find_fixed_address(wide, after, from, source, step))
            step->kind = STEP_ADDRESS;
    } else if (find_fixed_address(wide, after, from, source, step)) {
        step->kind = STEP_LOAD_SLOT;
    } else if (source->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        step->kind = is_on_stack(source) ? STEP_RELOAD : STEP_LOAD_POINTER;
    }
}

static void describe_stack_change(bool wide, const struct x86_decoded *from, struct code_step *step)
{
    const ZydisDecodedOperand *operands = from->operands;
    ZydisMnemonic mnemonic = from->instruction.mnemonic;
    int32_t width = from->instruction.operand_width / 8;
    if (from->instruction.meta.category == ZYDIS_CATEGORY_PUSH) {
        step->stack_change = -width;
    } else if (from->instruction.meta.category == ZYDIS_CATEGORY_POP) {
        step->stack_change = width;
        step->destination = register_of(wide, &operands[0]);
        step->kind = step->destination == NO_REGISTER ? STEP_OTHER : STEP_POP;
    } else if ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
               operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        int64_t amount = operands[1].imm.value.s;
        step->stack_change = (int32_t)(mnemonic == ZYDIS_MNEMONIC_ADD ? amount : -amount);
    } else {
        step->loses_stack = true;
    }
}

static void describe_writes(bool wide, const struct x86_decoded *from, struct code_step *step)
{
    for (size_t i = 0; i < from->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &from->operands[i];
        int8_t number = register_of(wide, operand);
        if (number == NO_REGISTER || !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        step->written |= 1U << number;
        if (is_stack_pointer(operand->reg.value))
            describe_stack_change(wide, from, step);
    }
}

bool x86_step(bool wide, struct code *code, struct code_step *step)
{
    *step = code_step_at(code->address);
    struct x86_decoded decoded;
    if (!x86_decode_next(wide, code, &decoded))
        return false;
    step->length = decoded.instruction.length;

    ZydisInstructionCategory category = decoded.instruction.meta.category;
    ZydisMnemonic mnemonic = decoded.instruction.mnemonic;
    if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_COND_BR ||
        mnemonic == ZYDIS_MNEMONIC_JMP) {
        describe_transfer(wide, code, &decoded, step);
    } else if (category == ZYDIS_CATEGORY_RET) {
        step->kind = STEP_RETURN;
        step->ends_flow = true;
    } else {
        if (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_LEA ||
            category == ZYDIS_CATEGORY_CMOV)
            describe_move(wide, code, &decoded, step);
        describe_writes(wide, &decoded, step);
        step->ends_flow = mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_HLT ||
                          mnemonic == ZYDIS_MNEMONIC_INT3;
    }
    return true;
}
