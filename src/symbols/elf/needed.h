/*
 * The libraries that a file needs, found as the dynamic loader would find them, but without running
 * anything. The root directory and environment are those of a process that maps the file, if any.
 */
#pragma once

#include "base/vec.h"

struct object_file;

struct load_order {
    VEC(struct object_file *) files; /* in the order that symbols are sought, the file first */
    VEC(const char *) missing;       /* the names of libraries that were not found */
};

void load_order_init(struct load_order *order, struct object_file *file);
void load_order_deinit(struct load_order *order);
