/* The System V AMD64 convention. */
#include "arch/x86_64/x86_64.h"
#include "arch/x86_64/x86_float.h"

enum {
    EIGHTBYTE = 8,
    FIRST_XMM = 17 /* in DWARF's numbering */
};

static enum piece_kind class_of(const struct passed_value *value, unsigned eightbyte)
{
    unsigned bytes = 0xffU << EIGHTBYTE * eightbyte;
    if (value->integer_bytes & bytes)
        return PIECE_INTEGER;
    return value->float_bytes & bytes ? PIECE_FLOAT : PIECE_PADDING;
}

static bool is_in_memory(const struct passed_value *value)
{
    return value->size > CLASSIFIED_BYTES || value->is_misaligned || value->long_double_bytes;
}

static struct piece take_register(enum piece_kind kind, struct argument_cursor *cursor)
{
    if (kind == PIECE_PADDING)
        return (struct piece){kind};
    return (struct piece){kind, kind == PIECE_FLOAT ? cursor->floats++ : cursor->integers++};
}

static struct value_place take_registers(const struct passed_value *value,
                                         struct argument_cursor *cursor)
{
    struct value_place place = {take_register(class_of(value, 0), cursor)};
    if (value->size > EIGHTBYTE)
        place.second = take_register(class_of(value, 1), cursor);
    return place;
}

static struct value_place place_result(const struct passed_value *value,
                                       struct argument_cursor *cursor)
{
    /* It comes back on the x87 stack. */
    if (value->long_double_bytes && !value->integer_bytes && !value->float_bytes)
        return (struct value_place){{PIECE_UNKNOWN}};
    if (!is_in_memory(value))
        return take_registers(value, &(struct argument_cursor){0});
    cursor->integers++;
    return (struct value_place){{PIECE_INTEGER, 0}, .is_indirect = true};
}

static struct value_place place_argument(const struct passed_value *value,
                                         struct argument_cursor *cursor)
{
    /* A value is never split between registers and the stack. */
    struct argument_cursor after = *cursor;
    struct value_place place = take_registers(value, &after);
    if (!is_in_memory(value) && after.integers <= CALL_INTEGER_WORDS &&
        after.floats <= CALL_FLOAT_WORDS) {
        *cursor = after;
        return place;
    }
    return (struct value_place){{PIECE_STACK, take_stack(cursor, value->size, value->alignment)}};
}

static struct piece argument_in_register(unsigned dwarf_number)
{
    static const uint8_t rdi_rsi_rdx_rcx_r8_r9[] = {5, 4, 1, 2, 8, 9};
    for (uint32_t i = 0; i < COUNT_OF(rdi_rsi_rdx_rcx_r8_r9); i++)
        if (rdi_rsi_rdx_rcx_r8_r9[i] == dwarf_number)
            return (struct piece){PIECE_INTEGER, i};
    if (dwarf_number >= FIRST_XMM && dwarf_number < FIRST_XMM + CALL_FLOAT_WORDS)
        return (struct piece){PIECE_FLOAT, dwarf_number - FIRST_XMM};
    return (struct piece){PIECE_UNKNOWN};
}

const struct abi_calling x86_64_calling = {
    .start = {.word_size = 8, .long_double_size = 16},
    .place_result = place_result,
    .place_argument = place_argument,
    .argument_in_register = argument_in_register,
    .load_long_double = x87_to_double,
};
