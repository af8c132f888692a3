/*
 * What a file tells the dynamic loader. It is read through program headers, as the loader reads it,
 * so it is there without section headers too. It lasts until exit.
 */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"

#include <gelf.h>

struct object_file;

/* A GOT slot that the loader fills with a function's address. */
struct import {
    target_addr slot;
    const char *symbol;
    bool is_for_plt; /* only a PLT stub reads it */
};

struct relocation_table {
    target_addr address;
    uint64_t size;
    bool has_addends;
};

struct dynamic {
    const char *interpreter, *soname, *rpath, *runpath; /* each may be NULL */
    VEC(const char *) needed;
    target_addr got;
    bool is_program; /* as opposed to a library */

    /* For the functions below. */
    struct cursor strings, symbols;
    target_addr hash, gnu_hash;
    struct relocation_table relocations, plt_relocations;
    bool has_imports;
    VEC(struct import) imports;
};

struct dynamic *dynamic_of(struct object_file *file);

/* Sorted by slot. */
const struct import *dynamic_imports(struct object_file *file, size_t *count);

size_t dynamic_symbol_count(struct object_file *file);
/* Returns the symbol's name, or "". */
const char *dynamic_symbol(struct object_file *file, size_t index, GElf_Sym *symbol);

/* Where the file defines `name` for other objects, or 0. */
target_addr dynamic_address_of(struct object_file *file, const char *name);

typedef VEC(target_addr) address_list;

/*
 * Pointers from the file's data to a place in the file. A linker may leave such a pointer to its
 * relocation alone. Each of these takes a linear search.
 */
target_addr dynamic_pointer_at(struct object_file *file, target_addr slot);
void dynamic_find_pointers_to(struct object_file *file, target_addr target, address_list *slots);
