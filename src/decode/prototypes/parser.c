/* Tokens. */
#include "decode/prototypes/parser.h"

#include "base/intern.h"

#include <ctype.h>
#include <errno.h>

enum {
    QUOTED_LIMIT = 20
};

static bool is_next(const struct parser *parser, const char *text)
{
    size_t length = strlen(text);
    return (size_t)(parser->end - parser->next) >= length && !memcmp(parser->next, text, length);
}

char parser_peek(struct parser *parser)
{
    static const char no_break_space[] = "\xc2\xa0";
    while (parser->next < parser->end) {
        if (isspace((unsigned char)*parser->next))
            parser->next++;
        else if (is_next(parser, no_break_space))
            parser->next += strlen(no_break_space);
        else
            return *parser->next;
    }
    return '\0';
}

bool parser_accept(struct parser *parser, const char *text)
{
    if (parser_peek(parser) != *text || !is_next(parser, text))
        return false;
    parser->next += strlen(text);
    return true;
}

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

bool parser_accept_word(struct parser *parser, const char *word)
{
    const char *start = parser->next;
    if (parser_accept(parser, word) &&
        (parser->next == parser->end || !is_word_character(*parser->next)))
        return true;
    parser->next = start;
    return false;
}

bool parser_expected(struct parser *parser, const char *what)
{
    parser_peek(parser);
    if (parser->next == parser->end)
        return fail(parser->error, "expected %s, found the end of the line", what);
    int length = 0;
    while (length < QUOTED_LIMIT && parser->next + length < parser->end &&
           isprint((unsigned char)parser->next[length]))
        length++;
    if (!length)
        return fail(parser->error, "expected %s, found byte %#04x", what, (uint8_t)*parser->next);
    return fail(parser->error, "expected %s, found '%.*s'", what, length, parser->next);
}

bool parser_expect(struct parser *parser, const char *text)
{
    if (parser_accept(parser, text))
        return true;
    AUTO_FREE char *quoted = xasprintf("'%s'", text);
    return parser_expected(parser, quoted);
}

static const char *take_while(struct parser *parser, bool (*belongs)(char))
{
    char first = parser_peek(parser);
    if (!isalpha((unsigned char)first) && first != '_')
        return NULL;
    const char *start = parser->next;
    while (parser->next < parser->end && belongs(*parser->next))
        parser->next++;
    return intern_bytes(start, (size_t)(parser->next - start));
}

const char *parser_word(struct parser *parser)
{
    return take_while(parser, is_word_character);
}

const char *parser_symbol(struct parser *parser)
{
    return take_while(parser, is_symbol_character);
}

bool parser_number(struct parser *parser, int64_t *number)
{
    bool is_negative = parser_accept(parser, "-");
    if (!isdigit((unsigned char)parser_peek(parser)))
        return parser_expected(parser, "a number");
    size_t length = 0;
    while (parser->next + length < parser->end && is_word_character(parser->next[length]))
        length++;
    AUTO_FREE char *digits = xstrndup(parser->next, length);
    char *rest;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &rest, 0);
    if (*rest || errno)
        return parser_expected(parser, "a number of up to 64 bits");
    parser->next += length;
    *number = (int64_t)(is_negative ? -magnitude : magnitude);
    return true;
}
