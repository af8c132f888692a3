#include "base/buffer.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_grow(struct buffer *buffer, size_t extra)
{
    buffer->capacity = max_u64(buffer->length + extra + 64, buffer->capacity * 2);
    buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
}

static unsigned count_digits(uint64_t value)
{
    unsigned digits = 1;
    for (; value >= 10000; value /= 10000)
        digits += 4;
    return digits + (value >= 10) + (value >= 100) + (value >= 1000);
}

void buffer_add_unsigned_padded(struct buffer *buffer, uint64_t value, unsigned width)
{
    char *digits = buffer_room(buffer, width);
    buffer->length += width;
    /* Two at a time halves the chain of divisions. */
    for (; width >= 2; value /= 100) {
        unsigned pair = value % 100;
        digits[--width] = (char)('0' + pair % 10);
        digits[--width] = (char)('0' + pair / 10);
    }
    if (width)
        digits[0] = (char)('0' + value % 10);
}

void buffer_add_unsigned(struct buffer *buffer, uint64_t value)
{
    buffer_add_unsigned_padded(buffer, value, count_digits(value));
}

void buffer_add_unsigned_aligned(struct buffer *buffer, uint64_t value, unsigned width)
{
    unsigned digits = count_digits(value);
    if (width > digits)
        buffer_add_repeated(buffer, ' ', width - digits);
    buffer_add_unsigned_padded(buffer, value, digits);
}

void buffer_add_signed(struct buffer *buffer, int64_t value)
{
    if (value < 0)
        buffer_add_char(buffer, '-');
    buffer_add_unsigned(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void buffer_add_hex_padded(struct buffer *buffer, uint64_t value, unsigned width)
{
    char *digits = buffer_room(buffer, width);
    buffer->length += width;
    for (; width; value /= 16)
        digits[--width] = "0123456789abcdef"[value % 16];
}

void buffer_add_hex(struct buffer *buffer, uint64_t value)
{
    buffer_add_hex_padded(buffer, value, 16 - (unsigned)__builtin_clzll(value | 1) / 4);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 128;;) {
        va_list args;
        va_start(args, format);
        int length = vsnprintf(buffer_room(buffer, room), room + 1, format, args);
        va_end(args);
        if (length < 0)
            return;
        if ((size_t)length <= room) {
            buffer->length += (size_t)length;
            return;
        }
        room = (size_t)length;
    }
}

const char *buffer_text(struct buffer *buffer)
{
    *buffer_room(buffer, 1) = '\0';
    return buffer->data;
}

bool buffer_add_file(struct buffer *buffer, const char *path)
{
    enum {
        CHUNK = 8192
    };
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(fd, buffer_room(buffer, CHUNK), CHUNK))) > 0)
        buffer->length += (size_t)got;
    int cause = errno;
    close(fd);
    errno = cause;
    return got == 0;
}
