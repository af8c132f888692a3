/* Terminal colours, for a stream whose `color` is set. */
#pragma once

#include "base/buffer.h"

#define SGR_BOLD "\033[1m"
#define SGR_DIM "\033[2m"
#define SGR_RED "\033[31m"
#define SGR_GREEN "\033[32m"
#define SGR_YELLOW "\033[33m"
#define SGR_MAGENTA "\033[35m"
#define SGR_CYAN "\033[36m"
#define SGR_RESET "\033[0m"

static inline void color_set(struct buffer *out, bool enabled, const char *sgr)
{
    if (enabled)
        buffer_add(out, sgr);
}

/* How many of the bytes are not part of a colour's escape sequence. */
static inline size_t color_visible_length(const char *text, size_t size)
{
    size_t visible = 0;
    bool in_escape = false;
    for (size_t i = 0; i < size; i++) {
        in_escape |= text[i] == '\033';
        visible += !in_escape;
        in_escape &= text[i] != 'm';
    }
    return visible;
}
