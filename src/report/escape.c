#include "report/escape.h"

void escape_text(struct buffer *out, const char *text)
{
    const uint8_t *bytes = (const uint8_t *)text;
    for (size_t at = 0, size = strlen(text); at < size;) {
        size_t plain = at;
        while (bytes[plain] >= ' ' && bytes[plain] <= '~')
            plain++;
        if (plain > at) {
            buffer_add_bytes(out, bytes + at, plain - at);
            at = plain;
            continue;
        }
        uint32_t code;
        size_t length = utf8_decode(bytes + at, size - at, &code);
        if (length && !is_control_character(code)) {
            buffer_add_bytes(out, bytes + at, length);
            at += length;
        } else {
            buffer_printf(out, "\\%03o", bytes[at++]);
        }
    }
}
