/* Growable text. All zeroes is an empty buffer. */
#pragma once

#include "base/types.h"

#include <string.h>

struct buffer {
    char *data; /* not terminated: see buffer_text */
    size_t length, capacity;
};

void buffer_deinit(struct buffer *buffer);
void buffer_grow(struct buffer *buffer, size_t extra);

/* Room for `extra` more bytes. The caller writes there and adds to `length`. */
static inline char *buffer_room(struct buffer *buffer, size_t extra)
{
    if (buffer->capacity - buffer->length <= extra)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->length;
}

static inline void buffer_add_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_room(buffer, size), bytes, size);
    buffer->length += size;
}

static inline void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_add_bytes(buffer, text, strlen(text));
}

static inline void buffer_add_char(struct buffer *buffer, char character)
{
    *buffer_room(buffer, 1) = character;
    buffer->length++;
}

/* Several times faster than buffer_printf, for per-call output. Hex has no prefix. */
void buffer_add_unsigned(struct buffer *buffer, uint64_t value);
void buffer_add_signed(struct buffer *buffer, int64_t value);
void buffer_add_hex(struct buffer *buffer, uint64_t value);
/* With leading spaces, up to `width`. */
void buffer_add_unsigned_aligned(struct buffer *buffer, uint64_t value, unsigned width);
/* The last `width` digits, with leading zeroes. */
void buffer_add_unsigned_padded(struct buffer *buffer, uint64_t value, unsigned width);
void buffer_add_hex_padded(struct buffer *buffer, uint64_t value, unsigned width);

static inline void buffer_add_repeated(struct buffer *buffer, char character, size_t count)
{
    memset(buffer_room(buffer, count), character, count);
    buffer->length += count;
}

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* The contents as a C string, valid until the buffer changes. */
const char *buffer_text(struct buffer *buffer);

/* Appends a whole file, also one that has no size (/proc). On failure errno says why. */
bool buffer_add_file(struct buffer *buffer, const char *path);
