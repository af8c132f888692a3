/* A file's symbols, by address. Tables and names last until exit. */
#pragma once

#include "base/vec.h"

struct object_file;

enum symbol_kind {
    SYMBOL_FUNCTION,
    SYMBOL_RESOLVER, /* of an IFUNC: it returns the function that the name stands for */
    SYMBOL_LABEL,    /* in code, with no type */
    SYMBOL_DATA,
};

struct symbol {
    target_addr address;
    uint64_t size;    /* 0 if unknown */
    const char *name; /* mangled, with no version */
    enum symbol_kind kind;
    uint32_t obscurity; /* among names for one address, people know the lowest best */
    uint32_t source;    /* of a static one, a number for its source file; else 0 */
};

/* Sorted by address, then by obscurity. */
typedef VEC(struct symbol) symbol_list;

struct symbol_table {
    symbol_list code, data;
    bool is_complete; /* it has local symbols too: the file is not stripped */
};

/* From .symtab, .dynsym and Go's function table. */
const struct symbol_table *own_symbols(struct object_file *file);
/* For a stripped file, also from its debug file or MiniDebugInfo. */
const struct symbol_table *all_symbols(struct object_file *file);

/* The best name for what holds `address`, or NULL. One with no size holds only its own address. */
const struct symbol *symbol_at(const symbol_list *symbols, target_addr address);
/* The best name for the nearest address at or below `address`, or NULL. */
const struct symbol *symbol_before(const symbol_list *symbols, target_addr address);
/* A linear search. */
const struct symbol *symbol_named(const symbol_list *symbols, const char *name);
