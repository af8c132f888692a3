/* A function's prototype from the DWARF of the file that defines it. */
#pragma once

#include "decode/prototypes/prototype.h"

struct object_file;

/*
 * `symbol` may be NULL. Returns NULL if DWARF does not describe a function that starts at
 * `address`. The first call for a file opens its debug file, which may be slow.
 */
const struct prototype *dwarf_prototype(struct object_file *file, target_addr address,
                                        const char *symbol, const struct decode_options *options);
