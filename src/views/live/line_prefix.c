#include "views/live/line_prefix.h"

#include "decode/contexts.h"

enum {
    PID_WIDTH = 5,
    NUMBER_WIDTH = 4,
    GAP_WIDTH = 6,
};

void line_prefix_init(struct line_prefix *prefix, const struct live_format *format)
{
    *prefix = (struct line_prefix){
        .format = format,
        .stamps = {.style = format->time_style, .precision = format->time_precision},
    };
}

static void add_comm(struct buffer *out, const struct thread *thread,
                     const struct live_format *format)
{
    /* strace reads only the first line of a name. */
    struct value name = {.kind = VALUE_STRING,
                         .marks = MARK_UNQUOTED,
                         .text = thread->comm,
                         .number = strcspn(thread->comm, format->like_strace ? "\n" : "")};
    if (!name.number && format->like_strace)
        return;
    buffer_add_char(out, '<');
    value_text(out, &name, &format->style);
    buffer_add_char(out, '>');
}

static void add_thread(struct buffer *out, const struct live_format *format,
                       const struct line_origin *origin)
{
    const struct thread *thread = origin->thread;
    if (format->pid_prefix == PID_COLUMN) {
        size_t start = out->length;
        buffer_add_signed(out, thread->tid);
        if (format->shows_comm)
            add_comm(out, thread, format);
        buffer_add_repeated(out, ' ', 1 + excess(PID_WIDTH, out->length - start));
    } else if (format->pid_prefix == PID_WHEN_SEVERAL && origin->has_company) {
        buffer_add(out, "[pid ");
        buffer_add_unsigned_aligned(out, (uint64_t)thread->tid, PID_WIDTH);
        if (format->shows_comm)
            add_comm(out, thread, format);
        buffer_add(out, "] ");
    }
}

static void add_context(struct buffer *out, const struct live_format *format,
                        const struct thread *thread)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    const struct value *context = context_of_thread(&arena, thread->tid, format->contexts);
    if (context) {
        value_text(out, context, &format->style);
        buffer_add_char(out, ' ');
    }
}

static void add_gap(struct buffer *out, struct line_prefix *prefix, uint64_t time)
{
    bool follows_stamp = prefix->format->time_style != TIME_NONE;
    if (follows_stamp)
        buffer_add(out, "(+");
    seconds_add(out, prefix->previous_time ? excess(time, prefix->previous_time) : 0,
                prefix->format->gap_precision, GAP_WIDTH);
    buffer_add(out, follows_stamp ? ") " : " ");
    prefix->previous_time = time;
}

static void add_number(struct buffer *out, const struct line_origin *origin)
{
    buffer_add_char(out, '[');
    if (origin->has_number && origin->syscall_number == UINT64_MAX)
        buffer_add(out, "???");
    else if (origin->has_number)
        buffer_add_unsigned_aligned(out, origin->syscall_number, NUMBER_WIDTH);
    else
        buffer_add_repeated(out, ' ', NUMBER_WIDTH);
    buffer_add(out, "] ");
}

static void add_address(struct buffer *out, const struct line_origin *origin)
{
    unsigned digits = 2 * origin->thread->abi->word_size;
    buffer_add_char(out, '[');
    if (origin->address)
        buffer_add_hex_padded(out, origin->address, digits);
    else
        buffer_add_repeated(out, '?', digits);
    buffer_add(out, "] ");
}

void line_prefix_write(struct buffer *out, struct line_prefix *prefix,
                       const struct line_origin *origin)
{
    const struct live_format *format = prefix->format;
    add_thread(out, format, origin);
    if (format->contexts)
        add_context(out, format, origin->thread);
    if (format->time_style != TIME_NONE) {
        timestamp_add(out, &prefix->stamps, origin->time);
        buffer_add_char(out, ' ');
    }
    if (format->shows_gaps)
        add_gap(out, prefix, origin->time);
    if (format->shows_numbers)
        add_number(out, origin);
    if (format->shows_addresses)
        add_address(out, origin);
}
