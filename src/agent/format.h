/*
 * What a printf format says of the arguments after it. The agent uses this to copy them, and the
 * decoder to show them, so the two cannot disagree. It is freestanding, as agent/capture.h is.
 */
#pragma once

#include "agent/capture.h"

/* How much of a convention's registers and stack the arguments so far have taken. */
struct argument_cursor {
    uint8_t integers, floats; /* words of `struct call_words` */
    uint8_t word_size, long_double_size;
    uint32_t stack;
};

/* Returns the offset of the next argument in memory. */
static inline uint32_t take_stack(struct argument_cursor *cursor, size_t size, size_t alignment)
{
    uint32_t offset = (uint32_t)align_up(cursor->stack, alignment);
    cursor->stack = (uint32_t)align_up(offset + size, cursor->word_size);
    return offset;
}

enum {
    FORMAT_LIMIT = 1024, /* bytes of a format that are read */
    FORMAT_ARGUMENT_LIMIT = 32,
    NO_PRECISION = UINT16_MAX,
};

enum format_class {
    FORMAT_SIGNED,
    FORMAT_UNSIGNED,
    FORMAT_HEX,
    FORMAT_OCTAL,
    FORMAT_CHAR,
    FORMAT_ADDRESS,
    FORMAT_STRING,
    FORMAT_DOUBLE,
    FORMAT_LONG_DOUBLE,
};

struct format_argument {
    uint8_t class;
    uint8_t size;
    uint8_t precision_from; /* for "%.*s": 1 + the index of the argument that has it */
    bool is_on_stack;
    uint16_t precision; /* of a string */
    uint32_t index;     /* its register, or its offset on the stack */
};

struct format_arguments {
    struct format_argument items[FORMAT_ARGUMENT_LIMIT];
    unsigned count;
    bool is_partial;                 /* more follow, which are past a limit or not understood */
    uint32_t stack_start, stack_end; /* of those in memory */
};

/* `text` is the format with its terminator, or its first FORMAT_LIMIT bytes. */
void format_read(const char *text, size_t size, struct argument_cursor cursor,
                 struct format_arguments *arguments);

/* How many bytes printf may read of a string, given the value of the argument `precision_from`. */
static inline uint64_t format_string_bound(const struct format_argument *string, uint64_t given)
{
    if (string->precision_from)
        return (int32_t)given < 0 ? UINT64_MAX : (uint32_t)given;
    return string->precision == NO_PRECISION ? UINT64_MAX : string->precision;
}

/* A CAPTURE_FORMAT step, but for its address and time. It copies `limit` bytes of each string. */
static inline struct capture_step format_step(struct argument_cursor cursor, uint32_t limit)
{
    return (struct capture_step){
        .kind = CAPTURE_FORMAT,
        .unit = (uint16_t)cursor.stack,
        .count.offset = (uint16_t)(cursor.integers | cursor.floats << 8),
        .limit = limit,
    };
}

/* Runs such a step for the format at `address`, on the terms of capture_run. */
uint8_t *format_capture(const struct capture_step *step, target_addr address,
                        const struct call_words *words, uint8_t *out, const uint8_t *end);
