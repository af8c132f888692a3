#include "symbols/runtimes/python/lines.h"

/* Pairs: how far on the next line's code begins, and how the line then changes. */
static int64_t line_in_3_9(struct cursor table, int64_t line, uint64_t offset)
{
    for (uint64_t start = 0; table.left;) {
        start += cursor_unsigned(&table, 1);
        if (start > offset)
            break;
        line += cursor_signed(&table, 1);
    }
    return line;
}

/* Pairs: the size of a stretch of code, and how its line differs from the last. */
static int64_t line_in_3_10(struct cursor table, int64_t line, uint64_t offset)
{
    for (uint64_t end = 0; table.left;) {
        end += cursor_unsigned(&table, 1);
        int64_t change = cursor_signed(&table, 1);
        bool has_line = change != INT8_MIN;
        line += has_line ? change : 0;
        if (offset < end)
            return has_line ? line : 0;
    }
    return 0;
}

/* Six bits to a byte, lowest first, with the sign in the lowest of all. */
static int64_t read_change(struct cursor *table)
{
    uint64_t value = 0, byte = 0x40;
    for (unsigned shift = 0; byte & 0x40 && shift < 36; shift += 6) {
        byte = cursor_unsigned(table, 1);
        value |= (byte & 0x3f) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* Only the first byte of an entry has its top bit set. It gives a form and a length. */
static int64_t line_in_3_11(struct cursor table, int64_t line, uint64_t offset)
{
    enum {
        SAME_LINE = 10, /* the next two forms go on by one and two lines */
        NO_COLUMNS = 13,
        LONG_FORM = 14,
        NO_LINE = 15,
    };
    for (uint64_t end = 0; table.left;) {
        uint64_t first = cursor_unsigned(&table, 1);
        if (!(first & 0x80))
            continue;
        int64_t form = (int64_t)(first >> 3 & 0xf);
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += read_change(&table);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += form - SAME_LINE;
        end += 2 * ((first & 7) + 1);
        if (offset < end)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

unsigned python_line_at(unsigned minor, struct cursor table, int32_t first_line, uint64_t offset)
{
    int64_t line = minor == 9    ? line_in_3_9(table, first_line, offset)
                   : minor == 10 ? line_in_3_10(table, first_line, offset)
                                 : line_in_3_11(table, first_line, offset);
    return line > 0 && line <= INT32_MAX ? (unsigned)line : 0;
}
