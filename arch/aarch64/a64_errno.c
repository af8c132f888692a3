/*
 * Every C library's __errno_location is a few loads and additions on the thread pointer. Running
 * them here, with a thread pointer of zero, leaves errno's offset as the result.
 */
#include "arch/aarch64/a64_linkage.h"
#include "arch/aarch64/encoding.h"
#include "base/memory.h"

enum {
    REGISTER_COUNT = 32,
    MOST_INSTRUCTIONS = 16,
    LARGEST_OFFSET = 1 << 28,
};

/* The instructions that a `struct code_step` does not spell out. */
static bool execute_other(uint32_t word, uint64_t *registers)
{
    uint64_t *result = &registers[a64_rd(word)];
    unsigned shift = 16 * a64_bits(word, 22, 21);
    uint64_t part = (uint64_t)a64_bits(word, 20, 5) << shift;
    if (a64_is(word, 0xffffffe0, 0xd53bd040)) /* mrs tpidr_el0 */
        *result = 0;
    else if (a64_is(word, 0xffe0fc00, 0x8b000000)) /* add */
        *result = registers[a64_rn(word)] + registers[a64_rm(word)];
    else if (a64_is(word, 0xff800000, 0xd2800000)) /* movz */
        *result = part;
    else if (a64_is(word, 0xff800000, 0xf2800000)) /* movk */
        *result = (*result & ~(UINT64_C(0xffff) << shift)) | part;
    else
        return false;
    return true;
}

static bool execute(uint32_t word, const struct code_step *step, const struct memory *memory,
                    uint64_t *registers)
{
    switch (step->kind) {
    case STEP_ADDRESS:
        registers[step->destination] = step->target;
        return true;
    case STEP_ADD:
    case STEP_COPY:
        registers[step->destination] = registers[step->source] + (uint64_t)step->offset;
        return !step->is_conditional;
    case STEP_LOAD_POINTER:
        return memory_read(memory, registers[step->source] + (uint64_t)step->offset,
                           &registers[step->destination], sizeof *registers);
    case STEP_POP:
        return true;
    case STEP_OTHER:
        return execute_other(word, registers) || !(step->written & ~(1U << A64_SP_OR_ZERO));
    default:
        return false;
    }
}

bool a64_errno_offset(struct code function, const struct memory *memory, int64_t *offset)
{
    uint64_t registers[REGISTER_COUNT] = {0};
    for (int i = 0; i < MOST_INSTRUCTIONS; i++) {
        struct cursor bytes = function.bytes;
        struct code_step step;
        if (!a64_step(&function, &step))
            break;
        if (step.kind == STEP_RETURN) {
            *offset = (int64_t)registers[0];
            return *offset != 0 && *offset > -LARGEST_OFFSET && *offset < LARGEST_OFFSET;
        }
        if (!execute((uint32_t)cursor_unsigned(&bytes, A64_SIZE), &step, memory, registers))
            break;
    }
    return false;
}
