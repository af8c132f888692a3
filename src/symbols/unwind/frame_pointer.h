/*
 * Works out a frame pointer that was not copied, as /proc gives only the pc and the stack pointer
 * of a blocked thread. In a frame of fixed size the two lie a constant apart, which the code tells.
 */
#pragma once

#include "base/types.h"

struct object_file;

/* How far above the stack pointer it points at `pc`. False if that may vary, as after alloca. */
bool frame_pointer_height(struct object_file *file, target_addr pc, bool is_return_address,
                          uint64_t *height);
