/* The Arm 64-bit procedure call standard. Linux passes variadic arguments like any others. */
#include "arch/calling.h"
#include "arch/aarch64/aarch64.h"

#include <string.h>

enum {
    WORD = 8,
    LARGEST_ALIGNMENT = 16,
    MOST_FLOAT_MEMBERS = 4,
    RESULT_ADDRESS = 8, /* x8 */
    FIRST_VECTOR = 64,  /* in DWARF's numbering */
};

/* A float, or an aggregate of a few that are alike, takes a vector register for each. */
static size_t vector_registers(const struct passed_value *value)
{
    size_t members = value->uniform_float_size ? value->size / value->uniform_float_size : 0;
    return members <= MOST_FLOAT_MEMBERS ? members : 0;
}

static struct value_place in_vectors(const struct passed_value *value, uint32_t first_word)
{
    bool is_scattered = vector_registers(value) > 1;
    return (struct value_place){{PIECE_FLOAT, first_word},
                                .member_size = is_scattered ? value->uniform_float_size : 0};
}

static struct value_place on_stack(const struct passed_value *value, struct argument_cursor *cursor)
{
    size_t alignment = min_u64(value->alignment, LARGEST_ALIGNMENT);
    return (struct value_place){{PIECE_STACK, take_stack(cursor, value->size, alignment)}};
}

static struct value_place place_result(const struct passed_value *value,
                                       struct argument_cursor *cursor UNUSED)
{
    if (vector_registers(value))
        return in_vectors(value, 0);
    if (value->size <= CLASSIFIED_BYTES)
        return (struct value_place){{PIECE_INTEGER, 0}};
    return (struct value_place){{PIECE_ENTRY_INTEGER, RESULT_ADDRESS}, .is_indirect = true};
}

/* A value that does not fit in the registers left goes on the stack, and so do all later ones. */
static struct value_place place_floats(const struct passed_value *value,
                                       struct argument_cursor *cursor)
{
    size_t first = cursor->floats;
    size_t end = first + vector_registers(value) * FLOAT_REGISTER_WORDS;
    cursor->floats = (uint8_t)min_u64(end, CALL_FLOAT_WORDS);
    return end <= CALL_FLOAT_WORDS ? in_vectors(value, (uint32_t)first) : on_stack(value, cursor);
}

static struct value_place place_integers(const struct passed_value *value,
                                         struct argument_cursor *cursor)
{
    size_t first = align_up(cursor->integers, value->alignment >= LARGEST_ALIGNMENT ? 2 : 1);
    size_t end = first + align_up(value->size, WORD) / WORD;
    cursor->integers = (uint8_t)min_u64(end, ARGUMENT_REGISTERS);
    if (end > ARGUMENT_REGISTERS)
        return on_stack(value, cursor);
    return (struct value_place){{PIECE_INTEGER, (uint32_t)first}};
}

static struct value_place place_argument(const struct passed_value *value,
                                         struct argument_cursor *cursor)
{
    if (!value->size)
        return (struct value_place){{PIECE_PADDING}};
    if (vector_registers(value))
        return place_floats(value, cursor);
    if (value->size <= CLASSIFIED_BYTES)
        return place_integers(value, cursor);
    static const struct passed_value address_of_copy = {PASSED_INTEGER, WORD, WORD};
    struct value_place place = place_integers(&address_of_copy, cursor);
    place.is_indirect = true;
    return place;
}

static struct piece argument_in_register(unsigned dwarf_number)
{
    if (dwarf_number < CALL_INTEGER_WORDS)
        return (struct piece){PIECE_INTEGER, dwarf_number};
    unsigned vector = dwarf_number - FIRST_VECTOR;
    if (vector < CALL_FLOAT_WORDS / FLOAT_REGISTER_WORDS)
        return (struct piece){PIECE_FLOAT, vector * FLOAT_REGISTER_WORDS};
    return (struct piece){PIECE_UNKNOWN};
}

/* This file is only built on aarch64, so the compiler can do the conversion. */
static double load_long_double(const uint8_t *bytes)
{
    long double number;
    memcpy(&number, bytes, sizeof number);
    return (double)number;
}

const struct abi_calling aarch64_calling = {
    .start = {.word_size = WORD, .long_double_size = 16},
    .place_result = place_result,
    .place_argument = place_argument,
    .argument_in_register = argument_in_register,
    .load_long_double = load_long_double,
};
