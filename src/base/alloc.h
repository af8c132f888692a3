/* Allocation that cannot fail: running out of memory aborts. */
#pragma once

#include "base/types.h"

#include <stdlib.h>

#define NEVER_NULL __attribute__((returns_nonnull))

void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xreallocarray(void *old, size_t count, size_t size) NEVER_NULL;
void *xmemdup(const void *source, size_t size) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;
char *xstrndup(const char *text, size_t length) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;

/* At the first failure, this is called to make room, and the allocation is tried again. */
void alloc_on_failure(void (*handler)(void));

#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

static inline void free_pointee(void *pointer)
{
    free(*(void **)pointer);
}
#define AUTO_FREE CLEANUP(free_pointee)
