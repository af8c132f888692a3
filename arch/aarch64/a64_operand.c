/* USDT operands: x3, w3, 5, [sp, 48], [x0, x1, lsl 3], [x0, #:lo12:table+8]. */
#include "arch/aarch64/a64_linkage.h"
#include "arch/aarch64/encoding.h"
#include "arch/operand.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Takes the spaces after it too. */
static bool skip(const char **text, const char *expected)
{
    if (strncmp(*text, expected, strlen(expected)) != 0)
        return false;
    *text += strlen(expected);
    *text += strspn(*text, " ");
    return true;
}

static bool parse_number(const char **text, int64_t *number)
{
    skip(text, "#");
    const char *digits = *text + (**text == '-' || **text == '+');
    if (!isdigit((unsigned char)*digits))
        return false;
    char *end;
    *number = (int64_t)strtoull(*text, &end, 0);
    *text = end;
    return true;
}

/* `width` is its letter, x or w. */
static bool parse_register(const char **text, char width, int8_t *number)
{
    if (skip(text, "sp")) {
        *number = A64_SP_OR_ZERO;
        return true;
    }
    if (**text != width || !isdigit((unsigned char)(*text)[1]))
        return false;
    char *end;
    unsigned long parsed = strtoul(*text + 1, &end, 10);
    if (parsed >= A64_SP_OR_ZERO)
        return false;
    *number = (int8_t)parsed;
    *text = end;
    return true;
}

/* An index that is a w register is refused: an operand has no way to extend one. */
static bool parse_displacement(const char **text, struct probe_operand *operand,
                               struct operand_symbol *symbol)
{
    if (parse_register(text, 'x', &operand->index)) {
        int64_t shift = 0;
        if (skip(text, ",") && !(skip(text, "lsl") && parse_number(text, &shift)))
            return false;
        operand->scale = (uint8_t)(1U << (shift & 3));
        return shift == (shift & 3);
    }
    skip(text, "#");
    if (!skip(text, ":lo12:"))
        return parse_number(text, &operand->offset);
    size_t length = strcspn(*text, "+-]");
    *symbol = (struct operand_symbol){{(const uint8_t *)*text, length}, .mask = A64_PAGE_SIZE - 1};
    *text += length;
    return length && (**text == ']' || parse_number(text, &operand->offset));
}

bool a64_parse_operand(const char *text, struct probe_operand *operand,
                       struct operand_symbol *symbol)
{
    operand->base = operand->index = NO_REGISTER;
    operand->scale = 1;
    *symbol = (struct operand_symbol){0};
    operand->in_memory = skip(&text, "[");
    if (!operand->in_memory)
        return (parse_register(&text, 'x', &operand->base) ||
                parse_register(&text, 'w', &operand->base) || skip(&text, "xzr") ||
                skip(&text, "wzr") || parse_number(&text, &operand->offset)) &&
               !*text;
    return parse_register(&text, 'x', &operand->base) &&
           (!skip(&text, ",") || parse_displacement(&text, operand, symbol)) && skip(&text, "]") &&
           !*text;
}
