/* What a stack tells of a wait, where the syscall does not: one futex looks much like another. */
#pragma once

#include "model/sample.h"

/* Whether it is the wait of a well-known event loop, which may have a socket only to be woken by.
 */
/* An event loop, or a runtime's thread that waits on behalf of others. */
bool frames_await_work(const struct location *const *frames, size_t count, enum activity activity);

/*
 * What another thread owes it, for people: "a future's result". NULL for a wait that may last for
 * ever with nothing amiss, as that for a job does.
 */
const char *frames_await_promise(const struct location *const *frames, size_t count);

/* Rust's. */
bool frames_receive_from_channel(const struct location *const *frames, size_t count);
bool frames_take_lock_of(const struct location *const *frames, size_t count, const char *function);

/* `frames` are innermost first. Returns `guess` if they say nothing. */
enum activity activity_by_frames(const struct location *const *frames, size_t count,
                                 enum activity guess);
