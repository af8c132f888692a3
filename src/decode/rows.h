/*
 * The notation that typed rows are written in; docs/decoding.md explains it. Each type macro is a
 * `const struct type *`, and is for file scope only, where compound literals are static. Most take
 * further designated initializers, such as `.show = hook`, after their own arguments.
 */
#pragma once

#include "decode/operands.h"
#include "decode/show.h"

/* clang-format off */

/* Where a length, a selector or a parameter is. */
#define ARG(n)      {SOURCE_ARG, n}
#define INT_ARG(n)  {SOURCE_INT_ARG, n}
#define POINTED(n)  {SOURCE_POINTED, n}
#define RESULT      {SOURCE_RESULT}
#define FIXED(n)    {SOURCE_CONSTANT, n}
#define FIELD(name) {SOURCE_FIELD, 0, name}
#define REQUEST_SIZE {SOURCE_REQUEST_SIZE, 1}

#define TYPE(...)   (&(const struct type){__VA_ARGS__})
#define CASES(...)  (&(const struct constants)CONSTANTS_OF(NULL, __VA_ARGS__))

/* clang-tidy takes twice as long for each level of nested braces, so members are left to the compiler. */
#ifdef __clang_analyzer__
extern const struct field unchecked_fields[];
#define FIELDS(...) unchecked_fields
#else
#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {0}})
#endif

/* Scalars. A width is 1, 2, 4, 8 or WORD. */
#define WORD                       WIDTH_WORD
#define SCALAR(size, how, ...)     TYPE(.width = (size), .shown_as = (how), __VA_ARGS__)
#define ENUM_OF(size, names, ...)  SCALAR(size, VALUE_SYMBOL, .constants = &(names), __VA_ARGS__)
#define FLAGS_OF(size, names, ...) SCALAR(size, VALUE_FLAGS, .constants = &(names), __VA_ARGS__)
#define ENUM(names)                ENUM_OF(4, names)
#define FLAGS(names)               FLAGS_OF(4, names)
/* An int whose number is shown in decimal, as when it has no name. */
#define INT_ENUM(names)            ENUM_OF(4, names, .flags = TYPE_SIGNED, .marks = MARK_RAW_SIGNED)
#define SHOWN_BY(size, hook, ...)  TYPE(.width = (size), .show = (hook), __VA_ARGS__)
/* A result in hexadecimal, which a note explains: 0x1 (flags FD_CLOEXEC). */
#define NOTED(name, ...)           SHOWN_BY(WORD, show_noted, .label = (name), .target = __VA_ARGS__)
/* A number whose names are only ever a comment. `how` is VALUE_SYMBOL or VALUE_FLAGS. */
#define EXPLAINED(size, how, names) SCALAR(size, how, .constants = &(names), .show = show_explained)

#define VOID     (&type_void)
#define S8       (&type_s8)
#define S16      (&type_s16)
#define INT      (&type_s32)
#define S64      (&type_s64)
#define LONG     (&type_long)
#define U8       (&type_u8)
#define U16      (&type_u16)
#define UINT     (&type_u32)
#define U64      (&type_u64)
#define ULONG    (&type_ulong) /* also size_t, and the result of most syscalls */
#define HEX8     (&type_hex8)
#define HEX16    (&type_hex16)
#define HEX      (&type_hex32)
#define HEX64    (&type_hex64)
#define HEX_LONG (&type_hex_long)
#define ADDR     (&type_address)
#define LATE_ADDR SCALAR(WORD, VALUE_ADDRESS, .direction = DIRECTION_LATE) /* shown at exit */
#define ADDR64   (&type_address64)
#define FD       (&type_fd)
#define READ_FD  (&type_read_fd)  /* that a call takes data from */
#define WRITE_FD (&type_write_fd) /* that a call gives data to */
#define DIRFD    (&type_dirfd)    /* or AT_FDCWD */
#define PID      (&type_pid)
#define PGID     (&type_group)
#define SID      (&type_session)
#define PID_OR_GROUP (&type_pid_or_group) /* which is negative */
#define UID      (&type_uid)      /* or a gid */
#define SIGNAL   (&type_signal)
#define ERRNO    (&type_errno)
#define PERMS    (&type_permissions) /* 0644 */
#define MODE     (&type_mode)        /* S_IFREG|0644 */
#define DEVICE   (&type_device)
#define TIME     (&type_time)        /* a long, with its date */
#define DEVICE_OF(size) SHOWN_BY(size, show_device_number)
#define TIME_OF(size)   SHOWN_BY(size, show_time, .flags = TYPE_SIGNED)

/* Pointers. One kept in a 64-bit member whatever the ABI takes `.width = 8`. */
#define POINTER(way, form, ...) \
    TYPE(.kind = TYPE_POINTER, .direction = DIRECTION_##way, .shape = SHAPE_##form, __VA_ARGS__)
#define IN(...)              POINTER(IN, ONE, .target = __VA_ARGS__)
#define OUT(...)             POINTER(OUT, ONE, .target = __VA_ARGS__)
#define INOUT(...)           POINTER(INOUT, ONE, .target = __VA_ARGS__)
#define AMENDED(...)         POINTER(AMENDED, ONE, .target = __VA_ARGS__)
#define COMPLETED(...)       POINTER(COMPLETED, ONE, .target = __VA_ARGS__)
#define IN_ARRAY(item, ...)  POINTER(IN, ARRAY, .target = (item), .count = __VA_ARGS__)
#define OUT_ARRAY(item, ...) POINTER(OUT, ARRAY, .target = (item), .count = __VA_ARGS__)
#define IN_SIZED(type, ...)  POINTER(IN, SIZED, .target = (type), .count = __VA_ARGS__)
#define OUT_SIZED(type, ...) POINTER(OUT, SIZED, .target = (type), .count = __VA_ARGS__)
#define IN_BYTES(...)        POINTER(IN, BYTES, .count = __VA_ARGS__)
#define OUT_BYTES(...)       POINTER(OUT, BYTES, .count = __VA_ARGS__)
#define HEX_DATA(way, ...)   POINTER(way, BYTES, .marks = MARK_HEX_BYTES, .count = __VA_ARGS__)
#define IN_DATA(...)         IN_BYTES(__VA_ARGS__, .flags = TYPE_DATA)
#define OUT_DATA(...)        OUT_BYTES(__VA_ARGS__, .flags = TYPE_DATA)
#define IN_IOVEC(...)        POINTER(IN, IOVEC, .flags = TYPE_DATA, .count = __VA_ARGS__)
#define OUT_IOVEC(...)       POINTER(OUT, IOVEC, .flags = TYPE_DATA, .bound = RESULT, .count = __VA_ARGS__)
/* A pointer whose hook may read anything, so that it takes a stop unless it is NULL. */
#define HOOK(way, hook)      POINTER(way, ONE, .show = (hook))
#define STRING               (&type_string)
#define PATH                 (&type_path)

/* Aggregates. */
#define STRUCT_OF(...)       .kind = TYPE_STRUCT, .fields = FIELDS(__VA_ARGS__)
#define STRUCT(...)          TYPE(STRUCT_OF(__VA_ARGS__))
#define ARRAY(item, n, ...)  TYPE(.kind = TYPE_ARRAY, .target = (item), .count = FIXED(n), __VA_ARGS__)
#define BYTES(n, ...)        TYPE(.kind = TYPE_CHARS, .count = FIXED(n), __VA_ARGS__)
#define CHARS(n)             BYTES(n, .flags = TYPE_TERMINATED)
#define PAD(n)               {NULL, BYTES(n), FIELD_HIDDEN}
#define HEX_BYTES(n, ...)    BYTES(n, .marks = MARK_HEX_BYTES, __VA_ARGS__)
/* What follows a struct in memory, described as a pointer to there would be. */
#define TRAILING(...)        TYPE(.kind = TYPE_TRAILING, .target = __VA_ARGS__)
/* An array that -s does not cut short; a member that is one, shown only if it is not all zeroes. */
#define WHOLE_ARRAY(item, n, ...) ARRAY(item, n, .flags = TYPE_WHOLE, __VA_ARGS__)
#define SPARE_ARRAY(name, item, n) {name, ARRAY(item, n), FIELD_IF_NONZERO}
/* Members that share flags or a condition, and join their parent's. */
#define MEMBERS(flags, ...)  {NULL, STRUCT(__VA_ARGS__), flags}
/* A union of `size` bytes, whose members join their parent's. The selector comes last. */
#define UNION(size, table, ...) CHOICE(table, STRUCT(PAD(size)), __VA_ARGS__)

/* `table` points to constants that have a `.type`; the selector comes last. */
#define CHOICE(table, otherwise, ...) \
    TYPE(.kind = TYPE_CHOICE, .constants = (table), .target = (otherwise), .selector = __VA_ARGS__)
/* A choice by an argument whose upper half counts too. */
#define WORD_CHOICE(table, otherwise, n) CHOICE(table, otherwise, ARG(n), .flags = TYPE_WHOLE)
/* A pointer that is only an address if argument `n` is 0. The call then need not return first. */
#define UNLESS_ZERO(n, ...) WORD_CHOICE(CASES({NULL, 0, .type = ADDR}), (__VA_ARGS__), n)
#define BY_WORD_SIZE(wide, narrow) \
    CHOICE(CASES({NULL, 4, .type = (narrow)}), wide, {SOURCE_WORD_SIZE})
#define IF_VERBOSE(type_, otherwise) \
    CHOICE(CASES({NULL, 1, .type = (type_)}), otherwise, {SOURCE_VERBOSE})
/* For where strace knows less, or has a name that the kernel has given up. */
#define IF_STRACE(type_, otherwise) \
    CHOICE(CASES({NULL, 1, .type = (type_)}), otherwise, {SOURCE_LIKE_STRACE})
/* `type` if any of `bits` is set in the selector, else `otherwise`. */
#define IF_ANY(bits, type_, otherwise, ...) \
    CHOICE(CASES({NULL, 0, bits, otherwise}), type_, __VA_ARGS__)

/* Calls. The rest of a call may have a NULL result, to keep the one that it had. */
#define CALL_OF(result, ...) .kind = TYPE_CALL, .target = (result), .fields = FIELDS(__VA_ARGS__)
#define CALL(result, ...)    TYPE(CALL_OF(result, __VA_ARGS__))
#define REST(...)            CALL(NULL, __VA_ARGS__)
/* A call whose `n` arguments are in memory, as the oldest 32-bit calls have them. */
#define IN_BLOCK(call, n) \
    TYPE(.flags = TYPE_NEEDS_STOP, .count = FIXED(n), CALL_OF(NULL, {NULL, call}))
#define NO_ARGS              {0}
#define SYSCALL(names, classes, result, ...) {names, classes, CALL(result, __VA_ARGS__)}

/* clang-format on */

extern const struct type type_void, type_s8, type_s16, type_s32, type_s64, type_long, type_u8,
    type_u16, type_u32, type_u64, type_ulong, type_hex8, type_hex16, type_hex32, type_hex64,
    type_hex_long, type_address, type_address64, type_fd, type_read_fd, type_write_fd, type_dirfd,
    type_pid, type_group, type_session, type_pid_or_group, type_uid, type_signal, type_errno,
    type_permissions, type_mode, type_device, type_time, type_string, type_path;

struct value *show_noted(struct decoder *decoder, const struct type *type, uint64_t number);
struct value *show_explained(struct decoder *decoder, const struct type *type, uint64_t number);
struct value *show_device_number(struct decoder *decoder, const struct type *type, uint64_t device);
struct value *show_time(struct decoder *decoder, const struct type *type, uint64_t time);
/* A constant whose comment, if it has no name, is the type's `label`. */
struct value *show_enum_or(struct decoder *decoder, const struct type *type, uint64_t number);
/* In hexadecimal, padded with zeroes to the type's `count` of characters. */
struct value *show_padded(struct decoder *decoder, const struct type *type, uint64_t number);
/* A uid or gid of any width, whose largest value means none. */
struct value *show_id(struct decoder *decoder, const struct type *type, uint64_t number);
