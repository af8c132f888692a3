/*
 * The instructions by which a file calls what it imports.
 *
 * Every such call passes through exactly one of them: the jump in a PLT stub, a call or tail call
 * through the GOT, or a call through a register that was loaded from the GOT. A byte scan finds the
 * functions that may hold one, and only those are decoded, each from its first instruction.
 */
#pragma once

#include "symbols/elf/dynamic.h"

struct import_site {
    target_addr address;
    size_t import; /* an index into dynamic_imports */
    bool is_call;  /* otherwise the return address is already in place */
    /* Or NO_REGISTER. The instruction calls the import only while this holds the slot's value. */
    int8_t through_register;
};

typedef VEC(struct import_site) import_site_list;

/* `wanted` has an entry for each import. Sites are appended by ascending address. */
void find_import_sites(struct object_file *file, const bool *wanted, import_site_list *sites);

/* The import that the PLT stub is about to jump to from `address`, or NULL. */
const char *plt_stub_import(struct object_file *file, target_addr address);

/* The import that the call which returns to `address` goes to, by its PLT stub or slot; or NULL. */
const char *import_called_before(struct object_file *file, target_addr address);
