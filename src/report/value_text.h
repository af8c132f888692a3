/* Values and decoded calls as text, in strace's notation. Each function appends to `out`. */
#pragma once

#include "base/buffer.h"
#include "decode/decode.h"

enum hex_strings {
    HEX_NEVER,
    HEX_NON_ASCII_CHARS,   /* \x80 in place of \200 */
    HEX_NON_ASCII_STRINGS, /* -x */
    HEX_ALWAYS,            /* -xx */
};

/* -X */
enum constant_style {
    CONSTANTS_NAMED,
    CONSTANTS_RAW,
    CONSTANTS_VERBOSE,
};

/* All zeroes is strace's default. */
struct text_style {
    enum hex_strings hex_strings;
    enum constant_style constants;
    bool argument_names; /* -N */
    bool color;
};

void value_text(struct buffer *out, const struct value *value, const struct text_style *style);

/* What goes between the parentheses is these two, one after the other. */
void call_text_entry_arguments(struct buffer *out, const struct decoded_call *call,
                               const struct text_style *style);
void call_text_exit_arguments(struct buffer *out, const struct decoded_call *call,
                              const struct text_style *style);

/* The start of the second of those that is known at entry already: see struct opening. */
void call_text_opening(struct buffer *out, const struct decoded_call *call,
                       const struct text_style *style);

/* What follows "= ": `3`, `0 (Timeout)`, `-1 ENOENT (No such file or directory)`, `?`. */
void call_text_result(struct buffer *out, const struct decoded_call *call,
                      const struct text_style *style);
/* The notes that have lines of their own, to follow the call's. */
void call_text_further_lines(struct buffer *out, const struct decoded_call *call,
                             const struct text_style *style);
