/* Writes the wire format of protocol buffers into a buffer. */
#pragma once

#include "base/buffer.h"

enum {
    PROTO_LONGEST_VARINT = 10,
    PROTO_VARINT = 0,
    PROTO_DELIMITED = 2,
};

/* A bare number, as in a packed field. */
static inline void proto_varint(struct buffer *out, uint64_t value)
{
    uint8_t *start = (uint8_t *)buffer_room(out, PROTO_LONGEST_VARINT), *at = start;
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)value | 0x80;
    *at++ = (uint8_t)value;
    out->length += (size_t)(at - start);
}

static inline void proto_number(struct buffer *out, unsigned field, uint64_t value)
{
    proto_varint(out, field << 3 | PROTO_VARINT);
    proto_varint(out, value);
}

/* Opens a message, a string or a packed field. The result is for proto_end. */
static inline size_t proto_begin(struct buffer *out, unsigned field)
{
    proto_varint(out, field << 3 | PROTO_DELIMITED);
    buffer_add_char(out, 0);
    return out->length;
}

void proto_end(struct buffer *out, size_t start);

/* Readers insist on UTF-8, so it is escaped as for a terminal. */
void proto_text(struct buffer *out, unsigned field, const char *text);
