/*
 * Bounds-checked reading of little-endian binary data, which the cursor does not own.
 *
 * A read past the end gives zero and sets `failed`, which stays set: parse a whole record, then
 * check once. All zeroes is an empty cursor.
 */
#pragma once

#include "base/types.h"

struct cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

/* The next `size` bytes as a cursor of their own. */
struct cursor cursor_take(struct cursor *cursor, uint64_t size);
/* What lies from `offset` on; `cursor` itself does not move. */
struct cursor cursor_from(struct cursor cursor, uint64_t offset);

/* `size` is 1 to 8. */
uint64_t cursor_unsigned(struct cursor *cursor, size_t size);
int64_t cursor_signed(struct cursor *cursor, size_t size);

uint64_t cursor_uleb128(struct cursor *cursor);
int64_t cursor_sleb128(struct cursor *cursor);

/* A terminated string, in place; "" on failure. */
const char *cursor_string(struct cursor *cursor);
const char *cursor_string_at(struct cursor cursor, uint64_t offset);
