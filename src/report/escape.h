/* Keeps text from the target (names of threads, files and symbols) from acting on a terminal. */
#pragma once

#include "base/buffer.h"
#include "base/utf8.h"

/* Appends `text`, with control characters and bytes that are not UTF-8 as octal escapes. */
void escape_text(struct buffer *out, const char *text);
