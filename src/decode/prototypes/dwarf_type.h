/*
 * Types from DWARF. Each is built once and kept until exit. It is flat: every pointer in it shows
 * as an address, and dwarf_prototype.c decides which to follow.
 */
#pragma once

#include "decode/prototypes/dwarf_entry.h"
#include "decode/prototypes/lenses.h"

struct dwarf_type {
    const struct type *type; /* NULL if it cannot be laid out, as when it is only declared */
    unsigned alignment;
    unsigned weight;      /* about how many values it shows as */
    bool is_by_reference; /* C++ cannot copy it bit by bit, and so passes its address */
    bool is_opaque;       /* it can be shown through a pointer, but not placed by value */
};

/* A char *, which shows as an address until someone makes it a string. */
extern const struct type type_char_pointer;

/* `die` is as die_type gives it. Large structs are cut short, less so if `options` say -v. */
struct dwarf_type dwarf_type_of(Dwarf_Die *die, const struct abi *abi,
                                const struct decode_options *options);
