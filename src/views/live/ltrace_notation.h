/* Values and names as ltrace writes them. Each function appends to `out`. */
#pragma once

#include "base/buffer.h"
#include "decode/value.h"
#include "model/call.h"

void ltrace_value(struct buffer *out, const struct value *value);

/* SYS_ and a syscall's name, or a function's symbol. */
void ltrace_name(struct buffer *out, const struct callee *callee, bool demangles);
