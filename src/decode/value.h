/*
 * Values: what decoders make of a call's arguments. Decoders never print; they build a tree of
 * named values, which src/report renders as text or as JSON.
 *
 * A tree lives in one arena. Names, comments and symbols are xtrace's own text; only a string
 * holds the target's bytes, and renderers escape those.
 */
#pragma once

#include "base/arena.h"
#include "decode/constants.h"

enum value_kind {
    /* These use `number`. */
    VALUE_SIGNED,
    VALUE_UNSIGNED,
    VALUE_HEX,     /* 0x1f, or 0 */
    VALUE_OCTAL,   /* 0644, 000 */
    VALUE_ADDRESS, /* 0x7ffc0000, or NULL */
    VALUE_CHAR,    /* 'x' */
    VALUE_FLOAT,   /* the bits of a double */
    VALUE_SYMBOL,  /* a number that `text` stands for: SIGINT, 8192*1024 */
    VALUE_FLAGS,   /* a word whose bits `constants` names: O_RDONLY|O_CLOEXEC */

    VALUE_STRING, /* `number` bytes at `text` */
    VALUE_TEXT,   /* `text`, shown as it is */
    VALUE_MORE,   /* ..., for members left out */

    /* These have members. */
    VALUE_STRUCT, /* {name=a, name=b}; or `text`, if it has one that stands for it */
    VALUE_ARRAY,  /* [a, b]; with one member, also what a pointer points to */
    VALUE_SET,    /* [a b] */
    VALUE_CHANGE, /* a => b */
    VALUE_MACRO,  /* `text`(a, b) */
    VALUE_JOIN,   /* members with `text` between them: a|b */
};

enum value_marks {
    MARK_TRUNCATED = 1 << 0,  /* a string that goes on: "abc"... */
    MARK_HEX_BYTES = 1 << 1,  /* a string that is always shown as "\x61\x62" */
    MARK_UNQUOTED = 1 << 2,   /* a string without its quotes */
    MARK_ABSTRACT = 1 << 3,   /* a string that follows a NUL: @"name" */
    MARK_INVERTED = 1 << 4,   /* a set of what is absent: ~[a b] */
    MARK_LABELLED = 1 << 5,   /* its name is shown even where names are not, as for clone */
    MARK_AMENDS = 1 << 6,     /* an argument as the call left it, following its earlier self */
    MARK_RAW_SIGNED = 1 << 7, /* a symbol whose number is shown in decimal, not hexadecimal */
    MARK_RAW_UNSIGNED = 1 << 8,
    MARK_RAW_OCTAL = 1 << 9,
    MARK_DELETED = 1 << 10,    /* a descriptor whose file is gone */
    MARK_INDEXED = 1 << 11,    /* an array member whose name is its index: [VMIN]=1 */
    MARK_UNLABELLED = 1 << 12, /* a struct member whose name is for JSON only */
    MARK_BARE = 1 << 13,       /* flags that follow others, and need no comment if unknown */
    MARK_ONE_WORD = 1 << 14,   /* a join of the parts of `number`, which -X shows whole */
    MARK_POINTER = 1 << 15,    /* what a pointer came to, as opposed to a mere address */
    MARK_BOXED = 1 << 16,      /* an array that only stands for a pointer to its one member */
    MARK_NAMED = 1 << 17,      /* a note that keeps its names under -X */
    MARK_LIMITED = 1 << 18,    /* a string or an array that -s cuts */
    MARK_MAY_GROW = 1 << 19,   /* a member, at entry, that its new value may come to follow */
    MARK_MAY_GO = 1 << 20,     /* one whose place its new value may take */
    MARK_OWN_LINE = 1 << 22,   /* a note that follows its call, with its comment in front */
    MARK_TRIMMED = 1 << 23,    /* a string whose final NUL is shown only in hexadecimal */
    MARK_BY_STYLE = 1 << 24,   /* a join of three forms of one value, of which -X picks one */
    MARK_UNSTYLED = 1 << 25,   /* shown as if there were no -X */
};

struct value {
    enum value_kind kind;
    unsigned marks;
    const char *name;    /* or NULL */
    const char *comment; /* or NULL */
    struct value *next;  /* among its parent's members */
    uint64_t number;
    union {
        const char *text;
        const struct constants *constants;
    };
    /* The members. A number may have one too, which says what it refers to: 3</etc/passwd>. */
    struct value *first, *last;
    /* What a macro or a text stands for, which -X shows in its place; or NULL. */
    const struct value *raw;
};

#define value_for_each(member, parent) \
    for (const struct value *member = (parent)->first; member; member = member->next)

static inline struct value *value_create(struct arena *arena, enum value_kind kind, uint64_t number)
{
    struct value *value = arena_alloc(arena, sizeof *value);
    *value = (struct value){.kind = kind, .number = number};
    return value;
}

/* Appends `member` under `name`, and returns it. Does nothing if it is NULL. */
static inline struct value *value_add(struct value *parent, const char *name, struct value *member)
{
    if (!member)
        return NULL;
    if (name)
        member->name = name;
    *(parent->last ? &parent->last->next : &parent->first) = member;
    parent->last = member;
    return member;
}
