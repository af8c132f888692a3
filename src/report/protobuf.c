#include "report/protobuf.h"

#include "report/escape.h"

/* proto_begin left one byte for the length, which is nearly always enough. */
void proto_end(struct buffer *out, size_t start)
{
    size_t size = out->length - start;
    if (size < 0x80) {
        out->data[start - 1] = (char)size;
        return;
    }
    char length[PROTO_LONGEST_VARINT];
    proto_varint(out, size);
    size_t length_size = out->length - start - size;
    memcpy(length, out->data + start + size, length_size);
    memmove(out->data + start - 1 + length_size, out->data + start, size);
    memcpy(out->data + start - 1, length, length_size);
    out->length--;
}

void proto_text(struct buffer *out, unsigned field, const char *text)
{
    size_t start = proto_begin(out, field);
    escape_text(out, text);
    proto_end(out, start);
}
