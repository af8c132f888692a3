/* The type of a printf format, which also shows the arguments that the format describes. */
#pragma once

#include "decode/prototypes/prototype.h"

/* `cursor` is just past the format. The type lasts until exit. */
const struct type *format_type_create(const char *name, struct argument_cursor cursor,
                                      const struct decode_options *options);
