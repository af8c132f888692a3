#include "symbols/demangle.h"

#include "base/intern.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares one that clashes with glibc's */
#include <libiberty/demangle.h>

static void append(const char *text, size_t length, void *buffer)
{
    buffer_add_bytes(buffer, text, length);
}

const char *demangle_into(struct buffer *scratch, const char *symbol, enum demangle_style style)
{
    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
        return symbol;
    int options = DMGL_ANSI | (style == DEMANGLE_FULL ? DMGL_PARAMS | DMGL_RET_DROP : 0);
    /* Rust first: its older names are also valid C++ names, with a hash at the end. */
    scratch->length = 0;
    if (rust_demangle_callback(symbol, options, append, scratch))
        return buffer_text(scratch);
    scratch->length = 0;
    if (cplus_demangle_v3_callback(symbol, options, append, scratch))
        return buffer_text(scratch);
    return symbol;
}

const char *demangle(const char *symbol, enum demangle_style style)
{
    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    return intern(demangle_into(&scratch, symbol, style));
}
