#include "symbols/unwind/expression.h"

#include <dwarf.h>

struct machine {
    const struct expression_context *context;
    uint64_t stack[16];
    size_t depth;
    bool failed;
};

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth < COUNT_OF(machine->stack))
        machine->stack[machine->depth++] = value;
    else
        machine->failed = true;
}

static uint64_t pop(struct machine *machine)
{
    machine->failed |= machine->depth == 0;
    return machine->depth ? machine->stack[--machine->depth] : 0;
}

static uint64_t register_value(struct machine *machine, uint64_t number)
{
    const struct frame_registers *registers = machine->context->registers;
    if (number < FRAME_REGISTER_COUNT && (registers->known & 1U << number))
        return registers->value[number];
    machine->failed = true;
    return 0;
}

static uint64_t load(struct machine *machine, target_addr address)
{
    unsigned size = machine->context->abi->word_size;
    uint64_t value = 0;
    if (!memory_read(machine->context->memory, size == 4 ? (uint32_t)address : address, &value,
                     size))
        machine->failed = true;
    return value;
}

static uint64_t combine(struct machine *machine, uint8_t operation, uint64_t left, uint64_t right)
{
    switch (operation) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    default:
        machine->failed = true;
        return 0;
    }
}

static uint64_t result_of(struct machine *machine, const Dwarf_Op *op)
{
    uint8_t atom = op->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return atom - DW_OP_lit0;
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return op->number;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return register_value(machine, atom - DW_OP_breg0) + op->number;
    switch (atom) {
    case DW_OP_bregx:
        return register_value(machine, op->number) + op->number2;
    case DW_OP_regx:
        return register_value(machine, op->number);
    case DW_OP_call_frame_cfa:
        return machine->context->cfa;
    case DW_OP_deref:
        return load(machine, pop(machine));
    case DW_OP_plus_uconst:
        return pop(machine) + op->number;
    case DW_OP_stack_value:
        return pop(machine);
    default: {
        uint64_t right = pop(machine);
        return combine(machine, atom, pop(machine), right);
    }
    }
}

static uint64_t run(struct machine *machine, const Dwarf_Op *ops, size_t count)
{
    for (size_t i = 0; i < count && !machine->failed; i++) {
        if (ops[i].atom == DW_OP_drop)
            pop(machine);
        else
            push(machine, result_of(machine, &ops[i]));
    }
    return pop(machine);
}

bool expression_value(const struct expression_context *context, const Dwarf_Op *ops, size_t count,
                      uint64_t *value)
{
    struct machine machine = {.context = context};
    *value = run(&machine, ops, count);
    return !machine.failed;
}

bool expression_fetch(const struct expression_context *context, const Dwarf_Op *ops, size_t count,
                      uint64_t *value)
{
    struct machine machine = {.context = context};
    *value = run(&machine, ops, count);
    if (!machine.failed && ops[count - 1].atom != DW_OP_stack_value &&
        ops[count - 1].atom != DW_OP_regx)
        *value = load(&machine, *value);
    return !machine.failed;
}
