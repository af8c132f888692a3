/*
 * The types and hooks that functions need and syscalls do not. A lens is a hook that changes how a
 * type is shown and leaves its layout alone.
 */
#pragma once

#include "decode/rows.h"

extern const struct type type_char, type_bool, type_float, type_double, type_long_double;
extern const struct type type_int128, type_uint128;
extern const struct type type_unknown, type_more; /* show as "?" and "..." */

/* An integer with named values or bits, as `kind` says. It copies the constants. */
const struct type *enum_over(const struct type *base, enum value_kind kind,
                             const struct constant *constants, size_t count);

/* The type that text may call `name` with no typedef, or NULL. */
const struct type *builtin_type(const char *name);

typedef struct value *number_lens(struct decoder *decoder, const struct type *type,
                                  uint64_t number);
typedef struct value *record_lens(struct decoder *decoder, const struct record *record);

number_lens show_bool, show_hex_float, show_bits_of_number;
/* A pointer to an array that ends at an item of all zeroes, or at its count if it has one. */
number_lens show_zero_ended_at;
/* A pointer within a recursive struct. It must have TYPE_NEEDS_STOP. */
number_lens show_link;
/* A pointer to a struct whose last member is an unsized array. It must have TYPE_NEEDS_STOP. */
number_lens show_flexible_struct_at;

record_lens show_bits_of_record, show_zero_ended, show_char_array;

/*
 * An array whose length is known only when it is read can only be reached through a pointer. It is
 * written as a TYPE_VOID whose target is that pointer.
 */
static inline bool is_unsized_array(const struct type *type)
{
    return type->kind == TYPE_VOID && type->target;
}

static inline bool is_integer(const struct type *type)
{
    return type->kind == TYPE_SCALAR && type->shown_as != VALUE_FLOAT;
}
