/*
 * Assertions, which are on in every build. One that fails says what was expected and aborts, and
 * the engine then lets its targets go as after any crash (sources/ptrace/crash.h).
 *
 * They are for what xtrace's own code guarantees, never for what a target or a file claims.
 */
#pragma once

#include "base/types.h"

/* The format says what should have held, and of what. */
#define INVARIANT(condition, ...) \
    ((condition) ? (void)0 : invariant_fail(__FILE__, __LINE__, __VA_ARGS__))

void invariant_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3, 4)
    __attribute__((cold));

/* For a rescue, which starts from a broken state and must not be cut short by it. */
void invariants_suspend(void);
