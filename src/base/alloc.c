#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void (*make_room)(void);

void alloc_on_failure(void (*handler)(void))
{
    make_room = handler;
}

/* Returns only if the allocation is worth another try. */
static void handle_failure(void)
{
    void (*handler)(void) = make_room;
    make_room = NULL;
    if (handler) {
        handler();
        return;
    }
    fputs("xtrace: out of memory\n", stderr);
    abort();
}

void *xcalloc(size_t count, size_t size)
{
    void *memory;
    while (!(memory = calloc(max_u64(count, 1), max_u64(size, 1))))
        handle_failure();
    return memory;
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    void *memory;
    while (!(memory = reallocarray(old, max_u64(count, 1), max_u64(size, 1))))
        handle_failure();
    return memory;
}

void *xmemdup(const void *source, size_t size)
{
    void *copy = xreallocarray(NULL, size, 1);
    return size ? memcpy(copy, source, size) : copy;
}

char *xstrdup(const char *text)
{
    return xmemdup(text, strlen(text) + 1);
}

char *xstrndup(const char *text, size_t length)
{
    char *copy;
    while (!(copy = strndup(text, length)))
        handle_failure();
    return copy;
}

char *xasprintf(const char *format, ...)
{
    for (;; handle_failure()) {
        char *text = NULL;
        va_list args;
        va_start(args, format);
        int length = vasprintf(&text, format, args);
        va_end(args);
        if (length >= 0)
            return text;
    }
}
