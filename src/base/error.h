/*
 * The one error convention: a function that can fail for a reason worth telling returns false (or
 * NULL) and fills the caller's `struct error`, its last parameter. The message says what failed, on
 * what, why, and what to do next. Only src/cli prints it.
 */
#pragma once

#include "base/types.h"

struct error {
    int code; /* an errno value, or 0 */
    char message[512];
};

void error_set(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3, 4);
/* As error_set, with errno as the code and its text appended. */
void error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* For `return fail(error, ...)`. Macros, so that static analysis sees the false. */
#define fail(error, ...) (error_set(error, 0, __VA_ARGS__), false)
#define fail_errno(error, ...) (error_set_errno(error, __VA_ARGS__), false)
