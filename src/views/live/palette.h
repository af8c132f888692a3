/*
 * strace's colours. They are added to text that is already written, by reading its notation. Each
 * function paints `out` from `start` to its end, and does nothing if the palette is NULL.
 */
#pragma once

#include "base/buffer.h"

/* `choices` is the value of STRACE_COLORS, or NULL. Free it with free. */
struct palette *palette_create(const char *choices);

void paint_prefix(const struct palette *palette, struct buffer *out, size_t start);
void paint_name(const struct palette *palette, struct buffer *out, size_t start);
/* Values, and what lies between them. */
void paint_values(const struct palette *palette, struct buffer *out, size_t start);
/* The same for the first arguments of ioctl. */
void paint_ioctl_values(const struct palette *palette, struct buffer *out, size_t start);
/* What follows a call's arguments: ") = -1 ENOENT (No such file or directory) <0.000010>". */
void paint_ending(const struct palette *palette, struct buffer *out, size_t start);
/* Goes back to the terminal's own colour. */
void paint_reset(const struct palette *palette, struct buffer *out);
