/*
 * A plain function takes and returns only integers, strings and bytes, in registers. Those mean the
 * same on every machine, and most calls that a program makes are of such functions, each with new
 * arguments. So they are not decoded for a recording. It holds the prototype, and for each call the
 * words and the pieces of memory that they point to, from which a replay decodes it.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "decode/signature.h"

enum plain_form {
    PLAIN_VOID,
    PLAIN_SIGNED,
    PLAIN_UNSIGNED,
    PLAIN_HEX,
    PLAIN_OCTAL,
    PLAIN_ADDRESS,
    PLAIN_CHAR,
    PLAIN_POINTER, /* to something that is not shown */
    PLAIN_STRING,
    PLAIN_BYTES,
};

enum plain_trait {
    PLAIN_HAS_SIGN = 1 << 0,
    PLAIN_HIDDEN = 1 << 1,
    PLAIN_OUT = 1 << 2,
    PLAIN_WHOLE = 1 << 3,
    PLAIN_TERMINATED = 1 << 4,
    PLAIN_TRIMMED = 1 << 5,
};

/* A constant, an argument register or the result. */
struct plain_count {
    enum source_kind kind;
    uint32_t index;
};

struct plain_value {
    const char *name; /* or NULL */
    enum plain_form form;
    unsigned traits;
    unsigned size; /* of an integer */
    unsigned word; /* of a parameter: its argument register */
    struct plain_count count, scale;
};

struct plain_prototype {
    const struct plain_value *parameters;
    size_t parameter_count;
    struct plain_value result;
    struct failure failure;
    uint32_t string_limit;
};

/* It lasts until exit. */
struct plain_function {
    struct plain_prototype prototype;
    struct signature signature;
    unsigned word_count; /* of arguments */
    /* Parameters from this one on are shown at the exit. */
    unsigned first_at_exit;
    bool has_pieces_at_entry, has_pieces_at_exit;
};

/* NULL unless the callee is plain. */
const struct plain_function *plain_function_of(const struct callee *callee);
/* NULL if the prototype makes no sense. Its names are interned. */
const struct plain_function *plain_function_from(const struct plain_prototype *prototype);

/* Appends a size and that many bytes for each pointer that is followed at this entry or exit. */
void plain_add_pieces(struct buffer *out, const struct plain_function *function,
                      const struct event *event);
/* Takes as much as that added. */
struct cursor plain_take_pieces(struct cursor *in, const struct plain_function *function,
                                bool is_exit);

/* The pieces, at the addresses that the call's words give. */
struct plain_memory {
    struct memory memory;
    const struct plain_function *function;
    const struct call *call;
    bool is_exit;
    struct cursor pieces;
};

struct plain_memory plain_memory_of(const struct plain_function *function, const struct call *call,
                                    bool is_exit, struct cursor pieces);
