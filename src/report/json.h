/*
 * Writes JSON Lines into a buffer. It keeps no state: commas follow from the text so far.
 *
 * `key` is a plain identifier, or NULL for an item of an array. Nothing is lost to a reader that
 * has only doubles and Unicode: an integer past 2^53 is a string of its digits, and bytes that are
 * not UTF-8 are {"hex":"..."}.
 */
#pragma once

#include "base/buffer.h"

/* One line: {"type":TYPE, ... } */
void json_begin_record(struct buffer *out, const char *type);
void json_end_record(struct buffer *out);

void json_begin_object(struct buffer *out, const char *key);
void json_end_object(struct buffer *out);
void json_begin_array(struct buffer *out, const char *key);
void json_end_array(struct buffer *out);

/* A NULL `text` is null. */
void json_string(struct buffer *out, const char *key, const char *text);
void json_bytes(struct buffer *out, const char *key, const void *bytes, size_t size);
void json_unsigned(struct buffer *out, const char *key, uint64_t value);
void json_signed(struct buffer *out, const char *key, int64_t value);
void json_double(struct buffer *out, const char *key, double value);
void json_bool(struct buffer *out, const char *key, bool value);
/* A string such as "0x7f3a10". */
void json_address(struct buffer *out, const char *key, target_addr address);

/* The comma and key alone, for a value that the caller writes. */
void json_key(struct buffer *out, const char *key);
