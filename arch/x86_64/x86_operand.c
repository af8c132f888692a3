/* USDT operands are AT&T assembly: %eax, $5, -8(%rbp), (%rax,%rdx,8), 16+table(%rip). */
#include "arch/operand.h"
#include "arch/x86_64/x86_linkage.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool skip(const char **text, char expected)
{
    if (**text != expected)
        return false;
    ++*text;
    return true;
}

static bool parse_register(bool wide, const char **text, int8_t *number)
{
    if (!skip(text, '%'))
        return false;
    size_t length = strcspn(*text, ",)");
    for (ZydisRegister name = ZYDIS_REGISTER_AL; name <= ZYDIS_REGISTER_R15; name++) {
        const char *spelling = ZydisRegisterGetString(name);
        if (strlen(spelling) == length && memcmp(spelling, *text, length) == 0) {
            *text += length;
            *number = x86_dwarf_number(wide, name);
            /* An operand has no way to say "bits 8 to 15". */
            return name < ZYDIS_REGISTER_AH || name > ZYDIS_REGISTER_BH;
        }
    }
    return false;
}

/* A sum of numbers and at most one symbol. */
static bool parse_displacement(const char **text, int64_t *offset, struct operand_symbol *symbol)
{
    static const char from_got[] = "@GOTOFF";
    while (**text && **text != '(') {
        skip(text, '+');
        if (isdigit((unsigned char)(*text)[**text == '-'])) {
            char *end;
            *offset = (int64_t)((uint64_t)*offset + strtoull(*text, &end, 0));
            *text = end;
            continue;
        }
        size_t length = strcspn(*text, "+-(%:@");
        if (!length || symbol->name.left)
            return false;
        symbol->name = (struct cursor){.at = (const uint8_t *)*text, .left = length};
        *text += length;
        symbol->is_from_got = strncmp(*text, from_got, strlen(from_got)) == 0;
        *text += symbol->is_from_got ? strlen(from_got) : 0;
    }
    return true;
}

static bool parse_addressing(bool wide, const char **text, struct probe_operand *operand)
{
    if (**text != ',' && !parse_register(wide, text, &operand->base))
        return false;
    if (skip(text, ',') && !parse_register(wide, text, &operand->index))
        return false;
    if (skip(text, ',')) {
        if (!**text || !strchr("1248", **text))
            return false;
        operand->scale = (uint8_t)(*(*text)++ - '0');
    }
    return skip(text, ')');
}

bool x86_parse_operand(bool wide, const char *text, struct probe_operand *operand,
                       struct operand_symbol *symbol)
{
    operand->base = operand->index = NO_REGISTER;
    operand->scale = 1;
    *symbol = (struct operand_symbol){0};
    if (!*text)
        return false;
    if (*text == '%')
        return parse_register(wide, &text, &operand->base) && !*text;
    operand->in_memory = !skip(&text, '$');
    if (!parse_displacement(&text, &operand->offset, symbol))
        return false;
    if (strcmp(text, "(%rip)") == 0)
        return symbol->name.left != 0;
    return (!skip(&text, '(') || parse_addressing(wide, &text, operand)) && !*text;
}
