/* What a stack tells of a wait, where the syscall does not: one futex looks much like another. */
#pragma once

#include "model/sample.h"

/* Whether it is the wait of a well-known event loop, which may have a socket only to be woken by.
 */
bool frames_run_event_loop(const struct location *const *frames, size_t count);

/* `frames` are innermost first. Returns `guess` if they say nothing. */
enum activity activity_by_frames(const struct location *const *frames, size_t count,
                                 enum activity guess);
