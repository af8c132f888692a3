/*
 * Whether an instruction really begins where a symbol or a note says. A patch anywhere else would
 * change an operand. Addresses are the file's own.
 */
#pragma once

#include "base/types.h"

struct object_file;

/* True if the code before the address shows that an instruction runs across it. */
bool boundary_is_refuted(struct object_file *file, target_addr address);

/* True if a no-op begins there, going by the code before it. */
bool boundary_has_no_op(struct object_file *file, target_addr address);
