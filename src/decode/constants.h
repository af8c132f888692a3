/*
 * Named constants: the values of an enumeration, or the bits of a flag word. The project carries
 * its own numbers, so that what it can name does not depend on the build machine's headers.
 */
#pragma once

#include "base/types.h"

struct constant {
    const char *name;
    uint64_t value;
    /* In a flag word, makes this one value of a field of several bits, as O_RDONLY is. */
    uint64_t mask;
    const struct type *type; /* what it selects, in the table of a choice (decode/type.h) */
};

/* Flags are named in the order of `items`, so one that spans several bits precedes its parts. */
struct constants {
    const char *unknown; /* the comment on a value that has no name, such as "O_???"; or NULL */
    const struct constant *items;
    size_t count;
};

/* CONSTANTS(lock_types, "F_???", {"F_RDLCK", 0}, {"F_WRLCK", 1}); may follow `static`, at file
 * scope. */
#define CONSTANTS(name, ...) const struct constants name = CONSTANTS_OF(__VA_ARGS__)
#define CONSTANTS_OF(unknown, ...)                             \
    {                                                          \
        unknown, (const struct constant[]){__VA_ARGS__},       \
            COUNT_OF(((const struct constant[]){__VA_ARGS__})) \
    }

/* NULL if the value has no name. */
const char *constant_name(const struct constants *constants, uint64_t value);
/* Ignores case. NULL if there is none. */
const struct constant *constant_by_name(const struct constants *constants, const char *name);

/*
 * Walks the names in a flag word. Start it as {constants, word}; `rest` ends as the unnamed bits.
 */
struct flag_walk {
    const struct constants *constants;
    uint64_t rest;
    size_t index;
    uint64_t named; /* the bits accounted for so far */
};

/* NULL at the end. */
const char *flag_walk_next(struct flag_walk *walk);
