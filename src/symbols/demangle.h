/*
 * Names as their authors wrote them: those of C++ and Rust demangled, unless they are huge, and any
 * without the marks that an optimiser adds to a copy of a whole function, as in "f.isra.0".
 */
#pragma once

#include "base/buffer.h"

#define CFI_BODY_SUFFIX ".cfi"

enum demangle_style {
    DEMANGLE_FULL,  /* ns::f(int) const */
    DEMANGLE_PLAIN, /* ns::f */
};

/* Returns `symbol` itself, or the new contents of `scratch`. */
const char *demangle_into(struct buffer *scratch, const char *symbol, enum demangle_style style);

/* The same, interned. */
const char *demangle(const char *symbol, enum demangle_style style);
