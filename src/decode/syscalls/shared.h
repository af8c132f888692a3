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
#define SIGSET(way, ...) \
    POINTER(way, BYTES, .flags = TYPE_WHOLE, .show = show_sigset_at, .count = __VA_ARGS__)
struct value *show_sigset_at(struct decoder *decoder, const struct type *type, uint64_t address);
struct value *show_signal_set(struct decoder *decoder, uint64_t set, size_t size);
/* One in place: of any width, and of 8 bytes. */
struct value *show_sigset(struct decoder *decoder, const struct type *type, uint64_t set);
extern const struct type sigset_type;
/* A result that is a signal: 10 (SIGUSR1). */
extern const struct type signal_result_type;

/* A segment of x86, as clone takes one for its tls. */
extern const struct type user_desc_type;

/* An iovec whose data is not shown. */
extern const struct type iovec_addresses;
/* A set of processors, [0 2], whose size in bytes is the last argument of the macro. */
#define CPU_MASK(way, ...) \
    POINTER(way, BYTES, .flags = TYPE_WHOLE, .show = show_processors, .count = __VA_ARGS__)
struct value *show_processors(struct decoder *decoder, const struct type *pointer,
                              uint64_t address);
/* IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, 4), for SHOWN_BY. */
struct value *show_io_priority(struct decoder *decoder, const struct type *type, uint64_t word);

/* A clock_t, with its seconds as a comment. */
extern const struct type ticks_type;
#define TICKS (&ticks_type)

/* open_flags begins with the access mode, and open_modifiers is the rest. */
extern const struct constants open_flags, open_modifiers, at_flags, read_write_flags, splice_flags;
extern const struct constants poll_events, epoll_events, protection_flags, namespace_flags;
extern const struct constants file_system_types, whences;

/* The flags that come with a path relative to a descriptor: all of them, and the usual two. */
extern const struct constants at_lookup_flags;
#define AT_PATH          \
    {"dirfd", DIRFD},    \
    {                    \
        "pathname", PATH \
    }
#define FILE_AT (CLASS_DESC | CLASS_FILE)

/* A uid or gid in a call that has a twin such as setuid32. */
extern const struct type old_uid_type;
#define OLD_UID (&old_uid_type)

/* clang-format off */

/* A count of units, of which 10^`digits` make a second, with the seconds as a comment. */
#define SECONDS(size, digits, ...) SHOWN_BY(size, show_seconds, .least = (digits), __VA_ARGS__)
/* __NR_read, by the AUDIT_ARCH_ constant in another member. */
#define SYSCALL_OF(size, arch_member) SHOWN_BY(size, show_syscall_number, .selector = FIELD(arch_member))
#define WIDE_SIGNAL                (&wide_signal_type) /* one that takes a whole word */
#define UUID                       (&uuid_type)
#define KERNEL_RELEASE             (&kernel_release_type)
/* A string of which the kernel takes at most `n` bytes, so that one so long may go on. */
#define BOUNDED_NAME(way, n)       POINTER(way, STRING, .count = FIXED(n), .show = show_bounded_name)
/* A result that is a new descriptor, unless an argument could not be read. */
#define NEW_FD                     SHOWN_BY(4, show_new_fd, .flags = TYPE_DESCRIPTOR)
/* An id that strace takes for a plain number. */
#define EXTRA_ID(kind)             SHOWN_BY(4, show_unless_strace, .target = (kind))
/* A member that stands for those that are never shown. */
#define ELLIPSIS(flags)            {NULL, &ellipsis_type, flags}

/* clang-format on */

extern const struct type uuid_type, kernel_release_type, ellipsis_type, wait_status_type,
    wide_signal_type;
extern const struct type perf_attributes_type; /* a pointer to them */
extern const struct constants audit_arches;
struct value *show_bounded_name(struct decoder *decoder, const struct type *type, uint64_t address);
struct value *show_unless_strace(struct decoder *decoder, const struct type *type, uint64_t id);
struct value *show_new_fd(struct decoder *decoder, const struct type *type, uint64_t fd);
struct value *show_seconds(struct decoder *decoder, const struct type *type, uint64_t count);
struct value *show_syscall_number(struct decoder *decoder, const struct type *type,
                                  uint64_t number);

/* value<<8 */
struct value *show_shifted(struct decoder *decoder, struct value *value, unsigned shift);
/* An array's member, [INDEX]=item, whose index is a symbol. */
struct value *show_indexed(struct decoder *decoder, struct value *index, struct value *item);
/* A copy of `value`, with another value for its comment. */
struct value *show_with_comment(struct decoder *decoder, const struct value *value,
                                const struct value *comment);

/* Hooks: a pointer to a number without its brackets, and a struct as if it were an array. */
struct value *show_unboxed(struct decoder *decoder, const struct type *pointer, uint64_t address);
struct value *show_as_array(struct decoder *decoder, const struct record *record);
/* For TYPE_AMENDED_ANYWAY: {before} => 0x1000 after a failure. */
struct value *show_amended_or_address(struct decoder *decoder, const struct type *pointer,
                                      uint64_t address);

/*
 * A buffer that the caller must fill with zeroes, as two parameters: it is shown at entry only if
 * it is not, and then as the call has filled it. The hook is for both.
 */
struct value *show_zeroed(struct decoder *decoder, const struct type *pointer, uint64_t address);
/* The same for a hook that knows the buffer's size, which is at most SIZED_STRUCT_LIMIT. */
struct value *show_zeroed_bytes(struct decoder *decoder, const struct type *pointer,
                                target_addr address, size_t size);
/* A sized struct that ends in "..." if the caller has more of it than is known. */
struct value *show_with_more(struct decoder *decoder, const struct type *pointer, uint64_t address);

/* A timespec or timeval that is a moment, and so has its date as a comment. */
struct value *show_moment(struct decoder *decoder, const struct record *record);
/* `flags`, which may be NULL, and the size of a huge page from the top six bits of `word`. */
struct value *show_with_huge_size(struct decoder *decoder, struct value *flags, uint32_t word,
                                  const char *shift_name);
enum {
    HUGE_SIZE_SHIFT = 26
};
#define HUGE_SIZE_MASK (UINT64_C(0x3f) << HUGE_SIZE_SHIFT)
