/*
 * Where a function's arguments and result travel, by the ABI's calling convention. Places are named
 * as `struct call_words` holds them, so what the engine does not capture is PIECE_UNKNOWN.
 */
#pragma once

#include "agent/format.h"

enum passed_kind {
    PASSED_INTEGER, /* pointers too */
    PASSED_FLOAT,
    PASSED_LONG_DOUBLE,
    PASSED_AGGREGATE,
};

enum {
    CLASSIFIED_BYTES = 16 /* no larger aggregate travels in integer registers */
};

/* All that a convention asks about a value. */
struct passed_value {
    enum passed_kind kind;
    size_t size, alignment;
    /* For a value of up to CLASSIFIED_BYTES: a bit for each byte of a member of that kind. */
    uint16_t integer_bytes, float_bytes, long_double_bytes;
    bool is_misaligned; /* a member is, as in a packed struct */
    /* If it is made of nothing but floating numbers of one size: that size. */
    uint8_t uniform_float_size;
};

enum piece_kind {
    PIECE_UNKNOWN,
    PIECE_PADDING,       /* travels nowhere */
    PIECE_INTEGER,       /* integers[index], or results[index] */
    PIECE_ENTRY_INTEGER, /* integers[index], even for a result */
    PIECE_FLOAT,         /* floats[index], or float_results[index] */
    PIECE_STACK,         /* `index` bytes past stack_args */
};

struct piece {
    enum piece_kind kind;
    uint32_t index;
};

struct value_place {
    /* A value runs on from its first piece, unless a second says where its next 8 bytes are. */
    struct piece first, second;
    uint8_t member_size; /* if not 0, each member of this size has the next vector register */
    bool is_indirect;    /* what lies there is the value's address */
    bool is_widened;     /* a floating result that is captured as a double, whatever its type */
};

struct abi_calling {
    /* Before the first argument. */
    struct argument_cursor start;
    /* Call it first, as a result in memory may take an argument. */
    struct value_place (*place_result)(const struct passed_value *value,
                                       struct argument_cursor *cursor);
    struct value_place (*place_argument)(const struct passed_value *value,
                                         struct argument_cursor *cursor);
    /* Which of the captured words a DWARF register is at a function's entry. */
    struct piece (*argument_in_register)(unsigned dwarf_number);
    /* Compilers give a function that is not exported a convention of their own, and do not say. */
    bool has_private_conventions;
    double (*load_long_double)(const uint8_t *bytes);
};
