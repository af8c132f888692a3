/*
 * Every function of a file, with all the names that it answers to.
 *
 * Functions come from symbols, and from unwind tables where no symbol covers them. An IFUNC's name
 * goes to each implementation that its resolver may choose, and not to the resolver.
 */
#pragma once

#include "base/vec.h"

struct object_file;

struct function_name {
    target_addr address;
    const char *symbol; /* mangled; NULL for a function known only from unwind tables */
    uint32_t obscurity;
    bool is_indirect; /* an IFUNC's name, which other implementations have too */
    bool is_label;
};

struct function_list {
    VEC(struct function_name) names; /* sorted by address, with the best name first */
    VEC(const char *) unresolved;    /* IFUNCs whose implementations are unknown */
};

void function_list_init(struct function_list *list, struct object_file *file);
void function_list_deinit(struct function_list *list);

enum function_entry {
    FUNCTION_CALLED,
    FUNCTION_NOT_ONE,    /* a cold part, a PLT, a label, the program's entry point */
    FUNCTION_NOT_CALLED, /* it has a function's name, but is not entered or left as one */
};

/* If it is called, `entry` is an instruction that each call runs once, with the stack untouched. */
enum function_entry function_entry_of(struct object_file *file, const struct function_name *name,
                                      target_addr *entry);
