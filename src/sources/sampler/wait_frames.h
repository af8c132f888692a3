/* What a stack tells of a wait, where the syscall does not: one futex looks much like another. */
#pragma once

#include "model/sample.h"

/* `frames` are innermost first. Returns `guess` if they say nothing. */
enum activity activity_by_frames(const struct location *const *frames, size_t count,
                                 enum activity guess);
