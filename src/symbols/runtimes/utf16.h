/* The strings of Java and JavaScript, as UTF-8. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/* Units of one byte are Latin-1, and those of two are UTF-16. */
void buffer_add_code_units(struct buffer *text, struct cursor units, size_t unit_size);
