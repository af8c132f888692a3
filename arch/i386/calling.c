/* The System V i386 convention: every argument is on the stack. */
#include "arch/i386/i386.h"
#include "arch/x86_64/x86_float.h"

enum {
    WORD = 4
};

static struct value_place place_result(const struct passed_value *value,
                                       struct argument_cursor *cursor)
{
    if (value->kind == PASSED_INTEGER)
        return (struct value_place){{PIECE_INTEGER, 0}};
    if (value->kind != PASSED_AGGREGATE)
        return (struct value_place){{PIECE_FLOAT, 0}, .is_widened = true};
    cursor->stack += WORD;
    return (struct value_place){{PIECE_INTEGER, 0}, .is_indirect = true};
}

static struct value_place place_argument(const struct passed_value *value,
                                         struct argument_cursor *cursor)
{
    uint32_t offset = take_stack(cursor, value->size, WORD);
    /* The callee may overwrite its arguments, so the words that were saved at entry are better. */
    if (value->size <= 2 * WORD && cursor->stack <= CALL_INTEGER_WORDS * WORD)
        return (struct value_place){{PIECE_INTEGER, offset / WORD}};
    return (struct value_place){{PIECE_STACK, offset}};
}

static struct piece argument_in_register(unsigned dwarf_number UNUSED)
{
    return (struct piece){PIECE_UNKNOWN};
}

const struct abi_calling i386_calling = {
    .start = {.integers = CALL_INTEGER_WORDS,
              .floats = CALL_FLOAT_WORDS,
              .word_size = WORD,
              .long_double_size = 12},
    .place_result = place_result,
    .place_argument = place_argument,
    .argument_in_register = argument_in_register,
    .has_private_conventions = true,
    .load_long_double = x87_to_double,
};
