/*
 * Code that is hardened against speculation makes no indirect call or jump of its own. It goes to a
 * thunk, which makes the jump. A retpoline is one that does so by a call and a return.
 */
#pragma once

#include "base/types.h"

struct object_file;

/* Also one that stands in for a return. */
bool is_retpoline_at(struct object_file *file, target_addr address);

/* The register that the thunk at `address` jumps through, or NO_REGISTER if it is no such thunk. */
int8_t thunk_register_at(struct object_file *file, target_addr address);
