/*
 * A stretch of code as a list of steps, with its addresses put together.
 *
 * Where an instruction is too short to hold an address, one loads a base and later ones add the
 * rest, perhaps many branches away. Those become the STEP_ADDRESS or STEP_LOAD_SLOT that they
 * amount to. Where the code does not show which way control goes, every way is assumed.
 */
#pragma once

#include "arch/linkage.h"
#include "base/vec.h"

struct object_file;

typedef VEC(struct code_step) code_step_list;

/* Replaces `steps`. It stops early at bytes that do not decode. */
void code_steps_read(code_step_list *steps, struct object_file *file, target_addr start,
                     target_addr end);

/* Whether the bytes that end at `address` can be read as a call. */
bool code_follows_call(struct object_file *file, target_addr address);
