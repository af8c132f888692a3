/*
 * How a struct is stored in a recording. Each is described once, as a list of fields, and both the
 * packer and the unpacker follow that list. Fields and the values of enums go by name, so their
 * order, their numbers and the layout of the struct may all change. A reader skips a name that it
 * does not know, and a field that is absent is zero. So a name, once released, keeps its meaning.
 *
 * A description stands between `#define T struct NAME` and `#undef T`. tools/check_stored.py fails
 * if a member of that struct, or a constant of `#define T enum NAME`, is not mentioned there. One
 * that is not worth storing goes in a comment that says why.
 */
#pragma once

#include "base/types.h"

struct unpacker;

enum stored_kind {
    STORED_UNSIGNED,
    STORED_SIGNED,
    STORED_BOOL,
    STORED_ENUM,
    STORED_BITS,    /* a set of `words` */
    STORED_NAME,    /* an interned string, or one that lasts as long */
    STORED_STRING,  /* one that lasts only as long as its event */
    STORED_BYTES,   /* a pointer, with a size_t at `count_at` */
    STORED_BLOB,    /* a pointer to `blob_size` bytes that the kernel lays out */
    STORED_STRUCT,  /* in place */
    STORED_POINTER, /* to one struct */
    STORED_SHARED,  /* the same, written once in each block: see `identity` */
    STORED_LIST,    /* a pointer to items, with a size_t at `count_at` */
    STORED_TABLE,   /* an array in place, indexed by the enum that `words` names */
    STORED_THREAD,  /* a pointer to one that has begun, or NULL */
    STORED_ABI,
};

enum stored_flags {
    NEVER_ABSENT = 1 << 0, /* views take the pointer for granted; an absent string is "" */
    OWN_WORDS = 1 << 1,    /* views do not escape it, so the reader makes it printable */
};

/* A list of these ends with a NULL name. A name that is not known stands for the first. */
struct stored_word {
    const char *name;
    uint64_t value;
};

struct stored_field {
    const char *name; /* NULL ends a list of them */
    enum stored_kind kind;
    size_t offset, size;
    unsigned flags;
    size_t count_at, blob_size;
    const struct stored_type *type;
    const struct stored_word *words;
    const struct stored_field *item;
};

enum {
    STORED_SIZE_LIMIT = 512 /* of a type that has `store` */
};

struct stored_type {
    size_t size;
    const struct stored_field *fields;
    /* For STORED_SHARED: equal for objects that are stored alike. */
    uint64_t (*identity)(const void *object);
    /* If what a pointer leads to is not itself the struct described, this fills one in. */
    void (*store)(const void *object, void *stored);
    /* Checks what was read, and gives the object; or NULL, for damage. May be NULL. */
    const void *(*restore)(struct unpacker *unpacker, void *stored);
};

#define FIELDS(...) ((const struct stored_field[]){__VA_ARGS__, {0}})
#define STORED_TYPE(name, fields, ...) \
    const struct stored_type name = {sizeof(T), fields, __VA_ARGS__}

#define MEMBER(member) (((T *)0)->member)
#define AT(member) offsetof(T, member), sizeof(__typeof__(MEMBER(member)))

/* clang-format off */
#define KIND_OF_NUMBER(number) _Generic(number, bool: STORED_BOOL, char: STORED_SIGNED, \
    signed char: STORED_SIGNED, short: STORED_SIGNED, int: STORED_SIGNED, long: STORED_SIGNED, \
    unsigned char: STORED_UNSIGNED, unsigned short: STORED_UNSIGNED, unsigned: STORED_UNSIGNED, \
    unsigned long: STORED_UNSIGNED)

/* An integer or a bool. */
#define NUMBER(name, member) {name, KIND_OF_NUMBER(MEMBER(member)), AT(member)}
#define ENUM(name, member, list) {name, STORED_ENUM, AT(member), .words = (list)}
#define BITS(name, member, list) {name, STORED_BITS, AT(member), .words = (list)}
/* These end with any of enum stored_flags, or 0. */
#define NAME(name, member, flags) {name, STORED_NAME, AT(member), flags}
#define STRING(name, member, flags) {name, STORED_STRING, AT(member), flags}
#define POINTER(name, member, of, flags) {name, STORED_POINTER, AT(member), flags, .type = &(of)}
#define SHARED(name, member, of, flags) {name, STORED_SHARED, AT(member), flags, .type = &(of)}

#define BYTES(name, member, count) {name, STORED_BYTES, AT(member), .count_at = offsetof(T, count)}
#define BLOB(name, member) \
    {name, STORED_BLOB, AT(member), NEVER_ABSENT, .blob_size = sizeof *MEMBER(member)}
#define STRUCT(name, member, of) {name, STORED_STRUCT, AT(member), .type = &(of)}
#define THREAD(name, member) {name, STORED_THREAD, AT(member)}
#define ABI(name, member) {name, STORED_ABI, AT(member), NEVER_ABSENT}

/* These end with the items' kind, and what else that needs: STORED_STRUCT, .type = &frame_type. */
#define ITEM(member, ...) \
    &(const struct stored_field){"", __VA_ARGS__, .size = sizeof(__typeof__(MEMBER(member)[0]))}
#define LIST(name, member, count, ...) \
    {name, STORED_LIST, AT(member), .count_at = offsetof(T, count), .item = ITEM(member, __VA_ARGS__)}
#define VECTOR(name, member, ...) LIST(name, member.items, member.count, __VA_ARGS__)
#define TABLE(name, member, list, ...) \
    {name, STORED_TABLE, AT(member), .words = (list), .item = ITEM(member, __VA_ARGS__)}
/* clang-format on */

/* How a field's value is written, in the low bits of its key. */
enum wire {
    WIRE_NUMBER,
    WIRE_STRING, /* the number of one that the block has defined, or 0 */
    WIRE_SIZED,
    WIRE_SHARED, /* likewise, of an object */
    WIRE_BITS = 2
};

static inline enum wire wire_of(enum stored_kind kind)
{
    switch (kind) {
    case STORED_UNSIGNED:
    case STORED_SIGNED:
    case STORED_BOOL:
    case STORED_THREAD:
        return WIRE_NUMBER;
    case STORED_ENUM:
    case STORED_NAME:
    case STORED_ABI:
        return WIRE_STRING;
    case STORED_SHARED:
        return WIRE_SHARED;
    default:
        return WIRE_SIZED;
    }
}

/* What a record is, in the low bits of its head. The rest of the head is a number. */
enum record_form {
    RECORD_ENTRY,  /* of a call; the number is its shape */
    RECORD_EXIT,   /* likewise */
    RECORD_SWITCH, /* the calls that follow are of the thread with this index */
    RECORD_SIZED,  /* the number is one of the two below, or else that of a name plus 1 */
    RECORD_FORM_BITS = 2
};

enum {
    DEFINES_STRING,
    DEFINES_OBJECT,
};

enum {
    STORED_NESTING_LIMIT = 16
};
