/* Values and decoded calls as JSON, under report/json.h. docs/decoding.md lists the forms. */
#pragma once

#include "base/buffer.h"
#include "decode/decode.h"

/* Appends a value, after the key that the caller has written. */
void value_json(struct buffer *out, const struct value *value);

/* The members "args" (an object, by name), "ret", and where they apply "errno" and "notes". */
void call_json_members(struct buffer *out, const struct decoded_call *call);
