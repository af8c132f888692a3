/* C++ and Rust names as their authors wrote them. Any other name, or a huge one, stays as it is. */
#pragma once

#include "base/buffer.h"

enum demangle_style {
    DEMANGLE_FULL,  /* ns::f(int) const */
    DEMANGLE_PLAIN, /* ns::f */
};

/* Returns `symbol` itself, or the new contents of `scratch`. */
const char *demangle_into(struct buffer *scratch, const char *symbol, enum demangle_style style);

/* The same, interned. */
const char *demangle(const char *symbol, enum demangle_style style);
