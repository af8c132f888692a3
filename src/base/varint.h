/* LEB128 for the hot paths of recordings. Signed numbers are folded, so that small ones stay short.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

enum {
    VARINT_SIZE_LIMIT = 10
};

/* Returns the end. */
static inline char *varint_put(char *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (char)(number | 0x80);
    *out = (char)number;
    return out + 1;
}

static inline void varint_add(struct buffer *out, uint64_t number)
{
    char *end = varint_put(buffer_room(out, VARINT_SIZE_LIMIT), number);
    out->length = (size_t)(end - out->data);
}

static inline uint64_t varint_take(struct cursor *in)
{
    if (in->left < 2)
        return cursor_uleb128(in);
    uint64_t first = in->at[0], second = in->at[1];
    if (first < 0x80) {
        in->at++;
        in->left--;
        return first;
    }
    if (second >= 0x80)
        return cursor_uleb128(in);
    in->at += 2;
    in->left -= 2;
    return (first & 0x7f) | second << 7;
}

/* 0, -1, 1, -2 become 0, 1, 2, 3. Both take and give two's complement. */
static inline uint64_t fold_sign(uint64_t number)
{
    return number << 1 ^ (0 - (number >> 63));
}

static inline uint64_t unfold_sign(uint64_t number)
{
    return number >> 1 ^ (0 - (number & 1));
}

/* Their size with a terminator, the bytes, and that terminator. */
static inline void text_add(struct buffer *out, const void *bytes, size_t size)
{
    varint_add(out, size + 1);
    buffer_add_bytes(out, bytes, size);
    buffer_add_char(out, '\0');
}

/* Leaves the terminator out, but it is there. On failure the text is "". */
static inline struct cursor text_take(struct cursor *in)
{
    struct cursor text = cursor_take(in, varint_take(in));
    if (text.left && !text.at[text.left - 1])
        return (struct cursor){text.at, text.left - 1};
    *in = (struct cursor){.failed = true};
    return (struct cursor){(const uint8_t *)""};
}
