/*
 * A prototype is a function's types before a calling convention has placed them. It comes from text
 * (library.h) or from DWARF (dwarf_prototype.h), and bind.h makes a signature of it.
 *
 * In its types, a count of kind SOURCE_ARG names a parameter, from 0, and not yet a register.
 * Prototypes and their types last until exit.
 */
#pragma once

#include "arch/calling.h"
#include "decode/signature.h"

enum {
    PARAMETER_LIMIT = 64
};

struct parameter {
    const char *name; /* or NULL */
    const struct type *type;
    bool is_hidden;
    bool is_by_reference;     /* a C++ object that the caller passes the address of */
    unsigned alignment;       /* if more than the type's own; else 0 */
    struct value_place place; /* only if the prototype `is_placed` */
};

enum prototype_ending {
    ENDS_FIXED,
    ENDS_OPEN,   /* with arguments that nothing describes */
    ENDS_FORMAT, /* with a printf format, which is its last parameter, and what that describes */
};

struct prototype {
    struct parameter result;
    const struct parameter *parameters;
    size_t parameter_count;
    enum prototype_ending ending;
    struct failure failure;
    bool is_placed; /* the parameters say where they are, as the convention does not apply */
};

/* A copy that lasts until exit. */
void *keep_bytes(const void *bytes, size_t size) NEVER_NULL;

static inline struct type *keep_type(struct type type)
{
    return keep_bytes(&type, sizeof type);
}
