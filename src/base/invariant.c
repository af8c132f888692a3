#include "base/invariant.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_suspended;

void invariants_suspend(void)
{
    is_suspended = true;
}

void invariant_fail(const char *file, int line, const char *format, ...)
{
    if (is_suspended)
        return;
    char expected[256];
    va_list args;
    va_start(args, format);
    vsnprintf(expected, sizeof expected, format, args);
    va_end(args);
    fprintf(stderr, "xtrace: assertion failed at %s:%d: %s; please report it, with --debug's log\n",
            file, line, expected);
    abort();
}
