/*
 * Values and decoded calls as JSON. Each function appends to `out`.
 *
 * Nothing is lost to a reader that has only doubles and Unicode: an integer past 2^53 is a string
 * of its digits, and bytes that are not UTF-8 are {"hex":"..."}. docs/decoding.md has every form.
 */
#pragma once

#include "base/buffer.h"
#include "decode/decode.h"

void json_add_unsigned(struct buffer *out, uint64_t number);
void json_add_signed(struct buffer *out, int64_t number);
/* "0x7f00" */
void json_add_address(struct buffer *out, target_addr address);
/* A string if the bytes are UTF-8, else {"hex":"..."}. */
void json_add_bytes(struct buffer *out, const char *bytes, size_t size);
/* The same for a C string; null for NULL. */
void json_add_string(struct buffer *out, const char *text);

void value_json(struct buffer *out, const struct value *value);

/* The members "args" (an object, by name), "ret", and where they apply "errno" and "notes". */
void call_json_members(struct buffer *out, const struct decoded_call *call);
