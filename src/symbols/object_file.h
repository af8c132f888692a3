/*
 * An ELF file, read once however many processes map it.
 *
 * A file and all that it hands out last until exit, and it holds no descriptor. Every table is
 * built on first use. Addresses are the file's own: add a module's bias. A file that is unreadable
 * or corrupt still exists; it has nothing in it, and a problem to tell.
 */
#pragma once

#include "base/types.h"

#include <elfutils/libdw.h>

struct abi;
struct object_file;
struct sink;

/* Opens the file at `path`, as xtrace sees it. */
struct object_file *object_file_open(const char *path);

/* Both are interned: the path it was first seen under; and that path's last part, or the name of
 * the link that it was started through. */
const char *object_file_path(const struct object_file *file);
const char *object_file_name(const struct object_file *file);

/* NULL if the file is unreadable or for another machine. */
const struct abi *object_file_abi(const struct object_file *file);

/* In hex and interned, or NULL. */
const char *object_file_build_id(struct object_file *file);

/*
 * The file's own DWARF, or that of its separate debug file, or NULL. The first call may be slow.
 */
Dwarf *object_file_dwarf(struct object_file *file);
/* Call before reading a location list. */
void object_file_unpack_locations(struct object_file *file);

/* The compilation unit that holds `address`, also in files that have no .debug_aranges. */
bool object_file_unit_at(struct object_file *file, target_addr address, Dwarf_Die *unit);

/*
 * With split DWARF, that unit has only lines, and this is the one with its functions and types. Any
 * other unit is its own.
 */
Dwarf_Die object_file_whole_unit(struct object_file *file, Dwarf_Die *unit);

/* Whether any of these bytes is in a segment of code. A file may have data between two. */
bool object_file_has_code_in(const struct object_file *file, target_addr start, uint64_t size);
/* Whether the page of code that a loader maps at `address` has these bytes. */
bool object_file_has_page(const struct object_file *file, target_addr address, const uint8_t *bytes,
                          size_t size);

/* The address of the function that the file defines under this mangled name, or 0. */
target_addr object_file_function_address(struct object_file *file, const char *symbol);

/* Sends a notice for whatever has been found wrong with the file since the last call. */
void object_file_report(struct object_file *file, struct sink *sink);
