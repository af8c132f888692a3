#include "base/cursor.h"

#include <string.h>

struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    if (cursor->failed || !cursor->at || size > cursor->left) {
        *cursor = (struct cursor){.failed = true};
        return *cursor;
    }
    struct cursor taken = {.at = cursor->at, .left = size};
    cursor->at += size;
    cursor->left -= size;
    return taken;
}

struct cursor cursor_from(struct cursor cursor, uint64_t offset)
{
    cursor_take(&cursor, offset);
    return cursor;
}

uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    struct cursor bytes = cursor_take(cursor, size);
    uint64_t value = 0;
    for (size_t i = bytes.left; i-- > 0;)
        value = value << 8 | bytes.at[i];
    return value;
}

static int64_t extend_sign(uint64_t value, size_t bits)
{
    if (bits == 0 || bits >= 64)
        return (int64_t)value;
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (int64_t)((value ^ sign) - sign);
}

int64_t cursor_signed(struct cursor *cursor, size_t size)
{
    return extend_sign(cursor_unsigned(cursor, size), size * 8);
}

static uint64_t read_leb128(struct cursor *cursor, size_t *bits)
{
    uint64_t value = 0;
    uint64_t byte;
    /* Most numbers are whole, and fit. */
    for (size_t size = 0; size < min_u64(cursor->left, 64 / 7);) {
        byte = cursor->at[size];
        value |= (byte & 0x7f) << 7 * size++;
        if (byte < 0x80) {
            *bits = 7 * size;
            cursor->at += size;
            cursor->left -= size;
            return value;
        }
    }
    value = 0;
    do {
        byte = cursor_unsigned(cursor, 1);
        if (*bits < 64)
            value |= (byte & 0x7f) << *bits;
        *bits += 7;
    } while (byte & 0x80);
    return value;
}

uint64_t cursor_uleb128(struct cursor *cursor)
{
    size_t bits = 0;
    return read_leb128(cursor, &bits);
}

int64_t cursor_sleb128(struct cursor *cursor)
{
    size_t bits = 0;
    uint64_t value = read_leb128(cursor, &bits);
    return extend_sign(value, bits);
}

const char *cursor_string(struct cursor *cursor)
{
    size_t length = cursor->at ? strnlen((const char *)cursor->at, cursor->left) : 0;
    struct cursor text = cursor_take(cursor, length + 1);
    return text.failed ? "" : (const char *)text.at;
}

const char *cursor_string_at(struct cursor cursor, uint64_t offset)
{
    cursor = cursor_from(cursor, offset);
    return cursor_string(&cursor);
}
