/*
 * The ranges of code that .eh_frame describes. Nearly every function has one, and stripping keeps
 * them, so they tell where functions lie when no symbol does. They last until exit.
 */
#pragma once

#include "base/types.h"

struct object_file;

struct code_range {
    target_addr start, end;
};

/* Sorted by address. */
const struct code_range *frame_index_ranges(struct object_file *file, size_t *count);

/* NULL if no range holds `address`. */
const struct code_range *frame_index_find(struct object_file *file, target_addr address);

/* The function that holds `address`, from this index or else the file's own symbols. */
bool function_range(struct object_file *file, target_addr address, struct code_range *range);

/*
 * That function; or, where none is known, the stretch of code between the nearest two that are.
 * Either way its start is an instruction boundary to decode from.
 */
struct code_range decodable_range(struct object_file *file, target_addr address);

/* "object+0xSTART", interned. */
const char *unnamed_function_label(const struct object_file *file, target_addr start);
