/* The types and constants that more than one family of syscalls uses. */
#pragma once

#include "decode/rows.h"

/* The plain ones have a long for their seconds; the others have 64 bits in every ABI. */
extern const struct type timespec_type, timespec64_type, timeval_type;
#define TIMESPEC (&timespec_type)
#define TIMESPEC64 (&timespec64_type)
#define TIMEVAL (&timeval_type)

extern const struct type clock_id_type, sigevent_type, siginfo_type, rusage_type;
#define CLOCK_ID (&clock_id_type)

/* A signal set whose size, which must be 8, is the last argument of the macro. */
#define SIGSET(way, ...) POINTER(way, BYTES, .show = show_sigset_at, .count = __VA_ARGS__)
struct value *show_sigset_at(struct decoder *decoder, const struct type *type, uint64_t address);
struct value *show_signal_set(struct decoder *decoder, uint64_t set, size_t size);
/* One in place: of any width, and of 8 bytes. */
struct value *show_sigset(struct decoder *decoder, const struct type *type, uint64_t set);
extern const struct type sigset_type;

/* A segment of x86, as clone takes one for its tls. */
extern const struct type user_desc_type;

/* A clock_t, with its seconds as a comment. */
struct value *show_clock_ticks(struct decoder *decoder, uint64_t ticks);

/* open_flags begins with the access mode, and open_modifiers is the rest. */
extern const struct constants open_flags, open_modifiers, at_flags, read_write_flags, splice_flags;
extern const struct constants poll_events, epoll_events, protection_flags, namespace_flags;
