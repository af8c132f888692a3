/* Making single values, for hooks. None of these reads the target's memory. */
#pragma once

#include "decode/decoder.h"

static inline struct value *show_signed(struct decoder *decoder, int64_t number)
{
    return value_create(decoder->arena, VALUE_SIGNED, (uint64_t)number);
}

static inline struct value *show_unsigned(struct decoder *decoder, uint64_t number)
{
    return value_create(decoder->arena, VALUE_UNSIGNED, number);
}

static inline struct value *show_hex(struct decoder *decoder, uint64_t number)
{
    return value_create(decoder->arena, VALUE_HEX, number);
}

static inline struct value *show_address(struct decoder *decoder, target_addr address)
{
    return value_create(decoder->arena, VALUE_ADDRESS, address);
}

/* An empty VALUE_STRUCT, VALUE_ARRAY or VALUE_SET, or a VALUE_MORE. */
static inline struct value *show_empty(struct decoder *decoder, enum value_kind kind)
{
    return value_create(decoder->arena, kind, 0);
}

static inline struct value *marked(struct value *value, unsigned marks)
{
    if (value)
        value->marks |= marks;
    return value;
}

/* Moves every member of `from` to the end of `parent`. */
static inline void add_members(struct value *parent, struct value *from)
{
    if (value_add(parent, NULL, from->first))
        parent->last = from->last;
}

static inline struct value *commented(struct value *value, const char *comment)
{
    value->comment = comment;
    return value;
}

/* `name` may be NULL, for a number that has none. */
struct value *show_symbol(struct decoder *decoder, uint64_t number, const char *name);
struct value *show_enum(struct decoder *decoder, const struct constants *names, uint64_t number);
struct value *show_flags(struct decoder *decoder, const struct constants *names, uint64_t word);
/* xtrace's own text, which must outlive the value. Never the target's. */
struct value *show_text(struct decoder *decoder, const char *text);
/* Copies the bytes. */
struct value *show_string(struct decoder *decoder, const void *bytes, size_t size);
/* Up to the first NUL. With none, all but the last byte, marked as truncated. */
struct value *show_terminated(struct decoder *decoder, const void *bytes, size_t size);

/* [member] */
struct value *show_boxed(struct decoder *decoder, struct value *member);
/* before => after */
struct value *show_change(struct decoder *decoder, struct value *before, struct value *after);
/* name(first); value_add gives it more arguments. */
struct value *show_macro(struct decoder *decoder, const char *name, struct value *first);
/* left|right, with `separator` for the bar. If either is NULL, just the other. */
struct value *show_joined(struct decoder *decoder, struct value *left, const char *separator,
                          struct value *right);

/* For a value whose form differs under -X raw and -X verbose. JSON has the first.
 * A note whose raw form is a VALUE_MORE is left out under -X raw. */
struct value *show_by_style(struct decoder *decoder, struct value *named, struct value *raw,
                            struct value *verbose);
/* `named`; or under -X `number`, which `named` may follow as a comment. */
struct value *show_standing_for(struct decoder *decoder, struct value *named, struct value *number);

/* With what -y and -Y ask for. */
struct value *show_fd(struct decoder *decoder, int fd);
struct value *show_pid(struct decoder *decoder, int pid);
/* For an id of xtrace's own PID namespace, as /proc gives it. */
struct value *show_own_pid(struct decoder *decoder, int pid);

struct value *show_signal(struct decoder *decoder, int number);
/* An errno's name, or its number. */
struct value *show_errno(struct decoder *decoder, uint64_t number);
/* -ENOENT; a number that is no negated errno stays a number. */
struct value *show_negated_errno(struct decoder *decoder, int number);
struct value *show_mode(struct decoder *decoder, uint32_t mode);
/* makedev(0x1, 0x3) */
struct value *show_device(struct decoder *decoder, uint64_t device);
/* The date for a comment, with `digits` of the fraction if that is not 0. NULL if there is none. */
const char *date_comment(struct decoder *decoder, int64_t seconds, uint64_t fraction, int digits);
