/* Characters, and which of them a terminal would act on. */
#pragma once

#include "base/types.h"

/* The length of the well-formed character at `text`, or 0. `*code` is set only if there is one. */
size_t utf8_decode(const uint8_t *text, size_t size, uint32_t *code);

/* C0 and C1 controls, and the marks that reorder a line. */
static inline bool is_control_character(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* Puts a question mark in place of each control character, and of each byte that is not UTF-8. */
void make_printable(char *text);
