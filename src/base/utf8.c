#include "base/utf8.h"

#include <string.h>

size_t utf8_decode(const uint8_t *text, size_t size, uint32_t *code)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0x80) {
        *code = text[0];
        return 1;
    }
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc0 || text[0] >= 0xf8 || length > size)
        return 0;
    uint32_t value = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (text[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code = value;
    return length;
}

void make_printable(char *text)
{
    for (size_t size = strlen(text), length; size; text += length, size -= length) {
        uint32_t code;
        length = utf8_decode((uint8_t *)text, size, &code);
        if (!length || is_control_character(code)) {
            *text = '?';
            length = 1;
        }
    }
}
