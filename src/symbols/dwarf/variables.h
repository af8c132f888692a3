/* Which variable a name means at a place in the code. Each source file may have a static one. */
#pragma once

#include "base/types.h"

struct object_file;
struct symbol;

/* NULL if there is none of that name, or nothing tells which of several it is. */
const struct symbol *variable_seen_from(struct object_file *file, const char *name,
                                        target_addr code);
