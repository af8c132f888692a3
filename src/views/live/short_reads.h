/* strace's messages about memory that is only partly readable. */
#pragma once

#include "base/buffer.h"
#include "decode/decode.h"

/* Adds a line for each read, in the voice of `speaker`. */
void short_reads_add_lines(struct buffer *out, const struct short_read *reads, const char *speaker);

/*
 * The same for a trace that shares its stream with the messages. strace writes each as it comes to
 * that memory, so it goes into the arguments from `start` on, before whatever stands for it.
 */
void short_reads_insert_lines(struct buffer *out, size_t start, const struct short_read *reads,
                              const char *speaker);
