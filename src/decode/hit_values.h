/* A hit's fields, for outputs. */
#pragma once

#include "base/buffer.h"
#include "decode/value.h"
#include "model/hit.h"

/* A struct with a typed member for each field. Its strings point into the hit. */
struct value *hit_values(struct arena *arena, const struct hit *hit);

/*
 * Appends a tracepoint's fields as the kernel would print them, with names for flags and states.
 * The text is not escaped. False if that cannot be done, and the values must do.
 */
bool hit_print(struct buffer *out, const struct hit *hit);
