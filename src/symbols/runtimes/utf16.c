#include "symbols/runtimes/utf16.h"

enum {
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_OF_PAIRS = 0x10000,
    REPLACEMENT = 0xfffd,
};

static bool is_surrogate(uint64_t unit, unsigned kind)
{
    return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

static void add_character(struct buffer *text, uint64_t point)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = (point >= 0x80) + (point >= 0x800) + (point >= FIRST_OF_PAIRS);
    buffer_add_char(text, (char)(leads[more] | point >> 6 * more));
    while (more--)
        buffer_add_char(text, (char)(0x80 | (point >> 6 * more & 0x3f)));
}

void buffer_add_code_units(struct buffer *text, struct cursor units, size_t unit_size)
{
    while (units.left >= unit_size) {
        uint64_t point = cursor_unsigned(&units, unit_size);
        struct cursor rest = units;
        uint64_t next = cursor_unsigned(&rest, unit_size);
        if (is_surrogate(point, HIGH_SURROGATE) && is_surrogate(next, LOW_SURROGATE)) {
            point = FIRST_OF_PAIRS + ((point - HIGH_SURROGATE) << SURROGATE_BITS) + next -
                    LOW_SURROGATE;
            units = rest;
        }
        bool is_invalid =
            !point || is_surrogate(point, HIGH_SURROGATE) || is_surrogate(point, LOW_SURROGATE);
        add_character(text, is_invalid ? REPLACEMENT : point);
    }
}
