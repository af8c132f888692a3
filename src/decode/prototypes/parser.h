/*
 * The parser of one item in ltrace.conf's syntax, for library.c. docs/calls.md has the
 * grammar. A function that fails returns false or NULL, and has said why in `error`.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "decode/prototypes/prototype.h"

typedef VEC(struct field) field_list;

struct parser {
    const char *next, *end;
    struct error *error;
    /* The type that a typedef gave this interned name, or NULL. */
    const struct type *(*find_typedef)(void *context, const char *name);
    void *context;

    unsigned depth;
    unsigned last_argument;    /* the highest N of any argN */
    const field_list *members; /* so far, of the struct being read; NULL outside any */
};

/* One typedef or one prototype. Names are interned. */
struct item {
    VEC(const char *) names;
    const struct type *type; /* of a typedef */
    const struct prototype *prototype;
};

/* Reads through the item's semicolon, if it has one. The caller frees `item->names` either way. */
bool parse_item(struct parser *parser, struct item *item);

/* A type, and whether hide() was around it. */
const struct type *parse_type(struct parser *parser, bool *is_hidden);
const struct type *pointer_to(const struct type *target);

/* A struct that "typedef NAME = struct;" has declared has this flag, and at first no fields. */
static inline bool is_declared_struct(const struct type *type)
{
    return type->flags & TYPE_RECURSIVE;
}

/* Tokens. Each skips the blanks before it. */

char parser_peek(struct parser *parser);
bool parser_accept(struct parser *parser, const char *text);
bool parser_accept_word(struct parser *parser, const char *word);
bool parser_expect(struct parser *parser, const char *text);
/* An interned identifier; NULL, and no error, if none is next. */
const char *parser_word(struct parser *parser);
/* The same for a function's name, which may have :: . $ ~ and the : of a probe. */
const char *parser_symbol(struct parser *parser);
bool parser_number(struct parser *parser, int64_t *number);
/* Fails with "expected WHAT, found ...". */
bool parser_expected(struct parser *parser, const char *what);

static inline bool is_symbol_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == ':' || c == '.' || c == '$' || c == '~';
}
